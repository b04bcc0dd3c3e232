import { z } from 'zod';
import type { Account } from '../connections/connection.ts';

export const pullRequest = z.object({
  number: z.number(),
  url: z.string(),
  title: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  draft: z.boolean(),
  branch: z.string(),
  base: z.string(),
});

export interface PullRequest extends z.output<typeof pullRequest> {
  /** The branch's latest commit, if the forge has worked it out yet. */
  commit?: string;
  /** Whether its branch is in another repository. */
  isFromFork: boolean;
}

export interface Proposal {
  branch: string;
  base: string;
  title: string;
  /** Absent: an existing one stays. */
  body?: string;
  draft: boolean;
}

export interface CheckResult {
  name: string;
  status: 'pending' | 'passed' | 'failed' | 'skipped' | 'unknown';
  detail?: string;
  url?: string;
}

export interface Comment {
  author: string;
  at: string;
  body: string;
  verdict?: 'approved' | 'changes_requested';
  path?: string;
  line?: number;
  resolved?: boolean;
}

/** What Berth asks of a forge. `repository` is a path such as `team/app`. */
export interface Forge {
  account(): Promise<Account>;
  defaultBranch(repository: string): Promise<string>;
  /** Those from a branch of the repository itself, newest first. */
  pullRequestsFrom(repository: string, branch: string, state: 'open' | 'all'): Promise<PullRequest[]>;
  pullRequest(repository: string, number: number): Promise<PullRequest>;
  open(repository: string, proposal: Proposal): Promise<PullRequest>;
  update(repository: string, existing: PullRequest, proposal: Proposal): Promise<PullRequest>;
  checks(repository: string, request: PullRequest): Promise<CheckResult[]>;
  comments(repository: string, request: PullRequest): Promise<Comment[]>;
}

/** People click these in the console, so no other scheme is taken. */
export const webAddress = z.url({ protocol: /^https?$/ });

/** For forges that mark a draft in its title. */
export function titleWithMark({ title, draft }: Proposal, mark: string, marked: RegExp): string {
  return draft && !marked.test(title) ? `${mark} ${title}` : title;
}
