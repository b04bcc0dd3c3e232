import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { ProcessReading } from '../../../sandbox-image/protocol/processes.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { GitSource } from '../../lib/git-url.ts';

export interface Preparation {
  workspace: Workspace;
  /** Whose git connections the clone and the set-up use. */
  actor: Actor;
  timeoutMinutes: number;
  signal: AbortSignal;
  progress?(message: string): void;
}

export interface SetupResult {
  /** The process, whose whole output stays readable. */
  id: string;
  exitCode: number | null;
  timedOut: boolean;
  output: string;
}

export const FORK_NOTE =
  'Dependency and cache folders (such as node_modules and .venv), very large files and the home folder were not copied.';

const VIEW = { wait: { ms: 2000 }, maxBytes: 4000 };

/** The exit code for a clone that is whole but for its submodules or LFS files. */
const INCOMPLETE = 75;
/** Every value arrives as a variable, so none is read as shell code, and the password is in no command line or file. */
const CLONE = `git() { command git \${BERTH_GIT_ORIGIN:+-c "credential.$BERTH_GIT_ORIGIN.helper=" -c "credential.$BERTH_GIT_ORIGIN.helper=$BERTH_GIT_HELPER"} "$@"; }
GIT_LFS_SKIP_SMUDGE=1 git clone \${BERTH_GIT_REF:+"--branch=$BERTH_GIT_REF"} -- "$BERTH_GIT_URL" . || exit 1
status=0
[ ! -f .gitmodules ] || git submodule update --init --recursive || status=${INCOMPLETE}
if git grep -q filter=lfs -- ':(glob)**/.gitattributes'; then git lfs install --local && git lfs pull || status=${INCOMPLETE}; fi
exit $status`;
const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$BERTH_GIT_USER" "$BERTH_GIT_PASSWORD"; }; f`;

/** Git runs in the workspace, so it reaches only what that workspace's network allows. Returns a note on what is missing. */
export async function cloneRepository(
  { url, ref, login }: GitSource,
  preparation: Preparation,
): Promise<string | undefined> {
  const env = {
    BERTH_GIT_URL: url,
    BERTH_GIT_REF: ref ?? '',
    BERTH_GIT_ORIGIN: login?.origin ?? '',
    BERTH_GIT_USER: login?.username ?? '',
    BERTH_GIT_PASSWORD: login?.password ?? '',
    BERTH_GIT_HELPER: CREDENTIAL_HELPER,
  };
  const { exitCode, timedOut, output } = await runToEnd({ name: 'clone', command: CLONE, env }, preparation);
  if (timedOut) {
    throw new BerthError(
      'E_TIMEOUT',
      `Cloning ${url} took over ${preparation.timeoutMinutes} minutes, so no workspace was created. A template's setup_timeout_minutes allows longer.`,
    );
  }
  if (exitCode === 0) return undefined;
  if (exitCode === INCOMPLETE)
    return `Some submodules or LFS files are missing. \`git submodule update --init --recursive\` and \`git lfs pull\` try again.\n${output.trim()}`;
  const { network } = preparation.workspace.definition.settings;
  throw new BerthError(
    'E_UPSTREAM',
    `${url} could not be cloned, so no workspace was created. Check the address, the branch, the credentials (a private repository needs a git connection: \`berth git add\`), and that the network mode (${network}) reaches the host.\n${output.trim()}`,
  );
}

export async function runSetup(command: string, preparation: Preparation): Promise<SetupResult> {
  const { id, exitCode, timedOut, output } = await runToEnd({ name: 'setup', command }, preparation);
  return { id, exitCode, timedOut, output };
}

async function runToEnd(
  launch: { name: string; command: string; env?: Record<string, string> },
  { workspace, actor, timeoutMinutes, signal, progress }: Preparation,
): Promise<ProcessReading> {
  const timeoutMs = Math.ceil(timeoutMinutes * 60_000);
  // The server enforces the time limit too, because it cannot trust a workspace that says the process still runs.
  const giveUpAt = Date.now() + timeoutMs + 60_000;
  progress?.(`Running ${launch.name}`);
  const env = await workspace.environmentFor(actor, launch.env);
  let reading = await workspace.call('processes.start', { ...launch, env, ...VIEW, stdin: '', timeoutMs }, { signal });
  while (reading.status === 'running') {
    if (Date.now() > giveUpAt) return { ...reading, timedOut: true };
    reading = await workspace.call('processes.read', { id: reading.id, ...VIEW }, { signal });
  }
  return reading;
}

export function describeSetup({ id, exitCode, timedOut, output }: SetupResult): string {
  if (exitCode === 0) return 'Its set-up command succeeded.';
  const how = timedOut ? 'ran out of time' : `failed (exit code ${exitCode ?? 'none'})`;
  return `Its set-up command ${how}. The workspace is kept as that left it, and process ${id} has the whole output.\n${output.trim()}`;
}
