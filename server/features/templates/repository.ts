import type { TemplateSettings } from '../../kernel/settings/workspaces.ts';
import type { GitSource } from '../../lib/git-url.ts';
import type { GitReaders, Reading } from '../git/public.ts';
import { GIT_WITH_LOGIN, gitVariables, type Setup } from '../workspaces/public.ts';
import { repositoryOf } from './recipe.ts';

/** The files that say what set-up installs, in any folder. */
const LOCK_FILES = [
  String.raw`[^/]*\.(lock|lockb|lockfile)`,
  String.raw`[^/]*[.-]lock\.(json|ya?ml|hcl)`,
  String.raw`npm-shrinkwrap\.json`,
  String.raw`go\.(mod|sum)`,
  String.raw`(requirements|constraints)[^/]*\.txt`,
  String.raw`requirements/[^/]*\.txt`,
  String.raw`pylock[^/]*\.toml`,
  String.raw`pom\.xml`,
  String.raw`Package\.resolved`,
  String.raw`\.?devcontainer\.json`,
].join('|');

/** Prints the commit and a hash of its lock files. They are read from the commit, since set-up may rewrite them. */
const REPORT = `commit=$(git rev-parse -q --verify HEAD) || exit 0
locks=$(git ls-tree -r HEAD | grep -E '[[:space:]/](${LOCK_FILES})"?$' | git hash-object --stdin)
echo "At $commit, with lock files $locks"`;
const REPORTED = /^At ([0-9a-f]{40,64}), with lock files ([0-9a-f]{40,64})$/m;

const LOOK_AT_TIP = `${GIT_WITH_LOGIN}
git clone -q --bare --depth=1 --filter=blob:none \${BERTH_GIT_REF:+"--branch=$BERTH_GIT_REF"} -- "$BERTH_GIT_URL" tip.git || exit 1
export GIT_DIR=tip.git
${REPORT}`;

const OVERWROTE = 'Changes that set-up made to tracked files were replaced.';
const INCOMPLETE = 'Some submodules or LFS files are missing.';
/** It prints nothing if the build is at the tip, or is of a tag. Hooks stay off, since a login may be in the variables. */
const CATCH_UP = `${GIT_WITH_LOGIN}
quietly() { git -c core.hooksPath=/dev/null -c gc.auto=0 -c maintenance.auto=false "$@"; }
quietly fetch -q --prune --no-recurse-submodules origin || exit 1
tip=$(git rev-parse -q --verify '@{upstream}' 2>/dev/null) || {
  git symbolic-ref -q HEAD >/dev/null || exit 0
  echo 'The remote has no such branch any more.'; exit 1
}
[ "$tip" != "$BERTH_BUILT_COMMIT" ] || exit 0
export GIT_LFS_SKIP_SMUDGE=1
git update-index -q --refresh >/dev/null
quietly reset -q --keep "$tip" || { quietly reset -q --hard "$tip" && echo '${OVERWROTE}'; } || exit 2
unset GIT_LFS_SKIP_SMUDGE
[ ! -f .gitmodules ] || { git submodule -q sync --recursive && quietly submodule -q update --init --recursive; } || echo '${INCOMPLETE}'
if git grep -q filter=lfs -- ':(glob)**/.gitattributes'; then git lfs pull || echo '${INCOMPLETE}'; fi
${REPORT}`;
/** A forge that does not answer must not hold a workspace up for as long as a clone may take. */
const STALL = { GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: '20' };

export interface Revision {
  commit: string;
  locks: string;
}

export type CatchUp =
  | { outcome: 'current' }
  | { outcome: 'moved'; revision: Revision; overwrote: boolean; isIncomplete: boolean }
  | { outcome: 'unreachable' | 'broken'; output: string };

function revisionIn(output: string): Revision | undefined {
  const [, commit, locks] = REPORTED.exec(output) ?? [];
  return commit && locks ? { commit, locks } : undefined;
}

/** Lets a workspace read with the template's git connection, if that names one. */
export function beginReading(
  gitReaders: GitReaders,
  workspaceId: string,
  template: TemplateSettings,
  othersToo = false,
): Reading | undefined {
  const { git_connection: connection } = template;
  const url = repositoryOf(template)?.url;
  return connection && url ? gitReaders.allow(workspaceId, { connection, url, othersToo }) : undefined;
}

/** Of the clone in a workspace. Undefined if it has no commit. */
export async function readRevision(setup: Setup): Promise<Revision | undefined> {
  return revisionIn((await setup.execute({ name: 'lock files', command: REPORT })).output);
}

/** Of the branch's tip, from an empty workspace. It fetches one commit, and no file where the forge allows that. */
export async function readTip(repository: GitSource, setup: Setup): Promise<Revision | undefined> {
  const env = { ...gitVariables(repository), ...STALL };
  const { exitCode, output } = await setup.execute({ name: 'check', command: LOOK_AT_TIP, env });
  if (exitCode !== 0) throw new Error(output.trim().slice(-500));
  return revisionIn(output);
}

/** Brings a copy of a build to its branch's tip. */
export async function catchUp(
  repository: GitSource,
  builtCommit: string | undefined,
  setup: Setup,
  added?: Record<string, string>,
): Promise<CatchUp> {
  const env = { ...gitVariables(repository), ...STALL, ...added, BERTH_BUILT_COMMIT: builtCommit ?? '' };
  const { exitCode, output } = await setup.execute({ name: 'update', command: CATCH_UP, env });
  if (exitCode !== 0) return { outcome: exitCode === 1 ? 'unreachable' : 'broken', output: output.trim() };
  const revision = revisionIn(output);
  if (!revision) return { outcome: 'current' };
  return {
    outcome: 'moved',
    revision,
    overwrote: output.includes(OVERWROTE),
    isIncomplete: output.includes(INCOMPLETE),
  };
}
