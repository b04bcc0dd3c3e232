import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const MOST_REPOSITORIES = 10;
export const MOST_GUIDES = 10;

const path = z.string().max(4096);
const count = z.number().int().min(0);

export const repositoryStatus = z.object({
  /** Its top folder. */
  path,
  /** Null while HEAD is detached. */
  branch: path.nullable(),
  /** Null before the first commit. */
  commit: z.string().max(64).nullable(),
  /** Where the branch would be pushed. The address is after git's own rewriting, and without a login. */
  remote: z.object({ name: path, url: path }).nullable(),
  /** Changed and untracked paths. */
  uncommitted: count,
  /** Commits of any local branch that no remote is known to have. */
  unpushed: count,
  stashes: count,
  /** Its AGENTS.md and CLAUDE.md files, the topmost first. */
  guides: z.array(path).max(MOST_GUIDES),
});
export type RepositoryStatus = z.output<typeof repositoryStatus>;

const forgeConfig = z.object({
  /** Such as `https://github.com`. */
  url: z.string(),
  /** Starts of SSH addresses that git turns into `url`. */
  aliases: z.array(z.string()),
  author: z.object({ name: z.string(), email: z.string() }).optional(),
  /** Why there is no credential, which git prints when the forge asks for one. Absent: git sends the pass. */
  refusal: z.string().optional(),
});
export type ForgeConfig = z.output<typeof forgeConfig>;

export const gitOperations = {
  /** Writes one member's system configuration for git, which a user's and a repository's own both override. */
  'git.configure': {
    input: z.object({ memberId: z.string(), forges: z.array(forgeConfig) }),
    output: z.object({ path }),
  },
  /** The repository that holds `cwd`. With no `cwd`, the one at the top, or else those in the top's own folders. */
  'git.status': {
    input: z.object({ cwd: z.string().optional() }),
    output: z.object({ repositories: z.array(repositoryStatus).max(MOST_REPOSITORIES) }),
  },
  /** How many commits HEAD has that a remote's branch lacks. Null if that branch was never fetched. */
  'git.ahead': {
    input: z.object({ cwd: z.string(), remote: z.string(), branch: z.string() }),
    output: z.object({ commits: count.nullable() }),
  },
} satisfies OperationSet;
