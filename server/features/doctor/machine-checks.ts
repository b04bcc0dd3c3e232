import { statfs } from 'node:fs/promises';
import { statusOf, type Tokens } from '../../kernel/identity/tokens.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { DEFAULT_WORKSPACE } from '../../kernel/workspaces/definition.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { type Check, failed, ok, skipped, type Verdict, warning } from '../../lib/check.ts';
import { inUnits } from '../../lib/cli/output.ts';
import { DAY_MS } from '../../lib/time.ts';

const TOO_LITTLE_BYTES = 200 * 2 ** 20;
const LITTLE_BYTES = 2 * 2 ** 30;
const OLD_TOKEN_DAYS = 90;
const EXPIRING_DAYS = 7;

interface Dependencies {
  settings: Settings;
  tokens: Tokens;
  workspaces: Workspaces;
}

export function machineChecks(deps: Dependencies): Check[] {
  return [
    ...deps.workspaces.runtime.checks(),
    { name: 'workspace', run: (signal) => checkWorkspace(deps, signal) },
    { name: 'disk', run: () => checkDisk(deps) },
    { name: 'tokens', run: () => checkTokens(deps) },
  ];
}

async function checkWorkspace({ workspaces }: Dependencies, signal: AbortSignal): Promise<Verdict> {
  const workspace = workspaces.byId(DEFAULT_WORKSPACE);
  if (!workspace) return skipped('there is no default workspace');
  await workspace.call('processes.list', {}, { signal });
  return ok(`"${workspace.name}" starts and answers`);
}

async function checkDisk({ settings }: Dependencies): Promise<Verdict> {
  const { bavail, bsize } = await statfs(settings.BERTH_DATA_DIR);
  return judgeFreeSpace(bavail * bsize);
}

export function judgeFreeSpace(bytes: number): Verdict {
  const detail = `${inUnits(bytes)} free in the data folder`;
  const remedy = 'Make room, or move BERTH_DATA_DIR to a larger disk. On a full one, Berth refuses every change.';
  if (bytes < TOO_LITTLE_BYTES) return failed(detail, remedy);
  return bytes < LITTLE_BYTES ? warning(detail, remedy) : ok(detail);
}

function checkTokens({ tokens }: Dependencies): Verdict {
  const now = Date.now();
  // OAuth grants are left out, since their tokens are renewed all the time.
  const live = tokens.all().filter((token) => ['agent', 'admin'].includes(token.kind) && statusOf(token) === 'active');
  if (!live[0]) return warning('No token is live.', 'Make one with `berth token create`, unless clients use OAuth.');
  const age = Math.floor((now - live[0].createdAt) / DAY_MS);
  if (age >= OLD_TOKEN_DAYS)
    return warning(`"${live[0].name}" is ${age} days old.`, 'Replace it with `berth token rotate`, or revoke it.');
  const expiring = live.find(({ expiresAt }) => expiresAt !== null && expiresAt < now + EXPIRING_DAYS * DAY_MS);
  if (expiring)
    return warning(
      `"${expiring.name}" expires within ${EXPIRING_DAYS} days.`,
      'If its client is to go on working, give it one from `berth token create`.',
    );
  return ok(`${live.length} live; the oldest is ${age} days old`);
}
