import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { statusOf, type Tokens } from '../../kernel/identity/tokens.ts';
import { DEFAULT_WORKSPACE } from '../../kernel/workspaces/definition.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { type Check, failed, ok, skipped, type Verdict, warning } from '../../lib/check.ts';
import { inUnits } from '../../lib/cli/output.ts';
import type { DoctorSettings } from './settings.ts';

const TOO_LITTLE_BYTES = 200 * 2 ** 20;
const LITTLE_BYTES = 2 * 2 ** 30;
const OLD_TOKEN_DAYS = 90;
const EXPIRING_DAYS = 7;
const DAY_MS = 86_400_000;

interface Dependencies {
  settings: DoctorSettings;
  tokens: Tokens;
  workspaces: Workspaces;
}

export function machineChecks(deps: Dependencies): Check[] {
  return [
    { name: 'engine', run: () => checkEngine(deps) },
    { name: 'image', run: (signal) => checkImage(deps, signal) },
    { name: 'mounts', run: (signal) => checkMounts(deps, signal) },
    { name: 'workspace', run: (signal) => checkWorkspace(deps, signal) },
    { name: 'disk', run: () => checkDisk(deps) },
    { name: 'tokens', run: () => checkTokens(deps) },
  ];
}

async function checkEngine({ workspaces: { runtime } }: Dependencies): Promise<Verdict> {
  const running = `workspaces running: ${(await runtime.running()).length}`;
  if (runtime.description.isolation === 'container') return ok(`Docker answers; ${running}`);
  if (runtime.description.isolation === 'bubblewrap') return ok(`bubblewrap makes sandboxes; ${running}`);
  return warning('Commands run as you, with no sandbox.', 'Install bubblewrap, or use `docker compose up`.');
}

async function checkImage({ workspaces: { runtime }, settings }: Dependencies, signal: AbortSignal): Promise<Verdict> {
  if (runtime.description.name !== 'docker') return skipped("the local runtime uses this machine's programs");
  const { exitCode } = await runtime.runJob({ folders: {}, writable: false, command: ['bash', '-c', ':'], signal });
  if (exitCode !== 0)
    return failed(`${settings.BERTH_IMAGE} cannot run bash.`, 'Run `docker compose build`, or correct BERTH_IMAGE.');
  // Known only once the engine has run something.
  if (runtime.description.enforcesLimits) return ok(`${settings.BERTH_IMAGE} runs, with limits in force`);
  return warning(
    `${settings.BERTH_IMAGE} runs, but the engine cannot limit its memory, CPU and processes.`,
    'Give a rootless engine cgroup v2 delegation.',
  );
}

/** An engine on another machine, or in a VM that does not share the folder, would mount something else. */
async function checkMounts({ workspaces: { runtime }, settings }: Dependencies, signal: AbortSignal): Promise<Verdict> {
  const probe = await mkdtemp(join(settings.BERTH_DATA_DIR, '.doctor-'));
  try {
    const mark = randomUUID();
    await writeFile(join(probe, 'mark'), mark);
    const command = ['sh', '-c', ': > probe/written && cat probe/mark'];
    const { stdout } = await runtime.runJob({ folders: { probe }, writable: true, command, signal });
    if (stdout === mark) return ok('a sandbox reads and writes its folders');
    return failed(
      'A sandbox cannot read and write a folder that it is given.',
      'Run the engine on this machine, and put BERTH_DATA_DIR where it may mount: mind file sharing and SELinux.',
    );
  } finally {
    await rm(probe, { recursive: true, force: true });
  }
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
  // A grant's own tokens are renewed all the time.
  const live = tokens.all().filter((token) => token.kind !== 'grant' && statusOf(token) === 'active');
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
