import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

/** What `sudo`, `apt-get` and `dpkg` print without root, and what a shell prints where they are missing. */
const NEEDED_ROOT =
  /^sudo: |\b(sudo|apt|apt-get): (command )?not found|^E: (Could not open lock file|Unable to (acquire|lock) |List directory \S+ is missing)|^dpkg: error: .*superuser privilege/m;
const ASKS_FOR_ROOT = /\b(sudo|apt|apt-get|dpkg)\b/;

const USE_SUDO = 'This workspace has root through sudo, as in `sudo apt-get update && sudo apt-get install -y jq`.';
const USE_MICROMAMBA =
  'This workspace has no root. `micromamba install -y NAME` needs none: it puts a program from conda-forge (postgresql, redis-server, go, ffmpeg and so on) on the PATH for good. `micromamba search "*word*"` finds names.';
const USE_LANGUAGE_TOOLS =
  'This workspace has no root. `npm install -g` and `pip install` need none. For other programs, the operator can provide micromamba, a package manager that needs none either.';

/** Tells a command that failed for lack of root what works in its workspace. */
export function packageAdvice(runtime: Runtime): CallStep {
  async function adviceFor(workspace: Workspace, output: string): Promise<string | undefined> {
    if (workspace.definition.settings.root) return /^sudo: /m.test(output) ? undefined : USE_SUDO;
    const { toolchains } = await workspace.call('session.toolchains', {});
    const advice = toolchains.micromamba ? USE_MICROMAMBA : USE_LANGUAGE_TOOLS;
    return runtime.description.grantsRoot ? `${advice} The operator can allow sudo with \`root: true\`.` : advice;
  }

  return async ({ workspace, subjects: { commands = [] } }, next) => {
    const result = await next();
    // A script may have asked for root, so a failure counts whatever the command says.
    const isSuspect = Boolean(result.data.exitCode) || commands.some((command) => ASKS_FOR_ROOT.test(command));
    if (!workspace || !isSuspect || !NEEDED_ROOT.test(result.text)) return result;
    const advice = await adviceFor(workspace, result.text).catch(() => undefined);
    return advice ? withNotice(result, advice) : result;
  };
}
