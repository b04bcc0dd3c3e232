import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { GitSource } from '../../lib/git-url.ts';
import type { Setup } from './setup.ts';

/** The exit code for a clone that is whole but for its submodules or LFS files. */
const INCOMPLETE = 75;
/** Every value arrives as a variable, so none is read as shell code, and the password is in no command line or file. */
export const GIT_WITH_LOGIN = `git() { command git \${BERTH_GIT_ORIGIN:+-c "credential.$BERTH_GIT_ORIGIN.helper=" -c "credential.$BERTH_GIT_ORIGIN.helper=$BERTH_GIT_HELPER"} "$@"; }`;
const CLONE = `${GIT_WITH_LOGIN}
GIT_LFS_SKIP_SMUDGE=1 git clone \${BERTH_GIT_REF:+"--branch=$BERTH_GIT_REF"} -- "$BERTH_GIT_URL" . || exit 1
status=0
[ ! -f .gitmodules ] || git submodule update --init --recursive || status=${INCOMPLETE}
if git grep -q filter=lfs -- ':(glob)**/.gitattributes'; then git lfs install --local && git lfs pull || status=${INCOMPLETE}; fi
exit $status`;
const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$BERTH_GIT_USER" "$BERTH_GIT_PASSWORD"; }; f`;

/** The variables of a script that begins with `GIT_WITH_LOGIN`. */
export function gitVariables({ url, ref, login }: GitSource): Record<string, string> {
  return {
    BERTH_GIT_URL: url,
    BERTH_GIT_REF: ref ?? '',
    BERTH_GIT_ORIGIN: login?.origin ?? '',
    BERTH_GIT_USER: login?.username ?? '',
    BERTH_GIT_PASSWORD: login?.password ?? '',
    BERTH_GIT_HELPER: CREDENTIAL_HELPER,
  };
}

/** Git runs in the workspace, so it reaches only what that workspace's network allows. */
export async function cloneRepository(repository: GitSource, setup: Setup): Promise<void> {
  const { url } = repository;
  const { exitCode, timedOut, output } = await setup.execute({
    name: 'clone',
    command: CLONE,
    env: gitVariables(repository),
  });
  if (timedOut) {
    throw new BerthError(
      'E_TIMEOUT',
      `Cloning ${url} took over ${setup.context.template.setup_timeout_minutes} minutes, so no workspace was created. A template's setup_timeout_minutes allows longer.`,
    );
  }
  if (exitCode === 0) return;
  if (exitCode === INCOMPLETE) {
    setup.notes.push(
      `Some submodules or LFS files are missing. \`git submodule update --init --recursive\` and \`git lfs pull\` try again.\n${output.trim()}`,
    );
    return;
  }
  const { network } = setup.workspace.definition.settings;
  throw new BerthError(
    'E_UPSTREAM',
    `${url} could not be cloned, so no workspace was created. Check the address, the branch, the credentials (a private repository needs a git connection: \`berth git add\`), and that the network mode (${network}) reaches the host.\n${output.trim()}`,
  );
}
