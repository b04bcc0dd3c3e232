import { z } from 'zod';
import { type CheckResult, type Comment, type PullRequest, webAddress } from './forge.ts';

// Gitea's API follows GitHub's, so both read these.

export const author = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? 'ghost');

const side = z.object({
  ref: z.string(),
  label: z.string().nullish(),
  sha: z.string(),
  repo: z.object({ id: z.number() }).nullish(),
});

export const pull = z
  .object({
    number: z.number(),
    html_url: webAddress,
    title: z.string(),
    state: z.string(),
    draft: z.boolean().optional(),
    merged_at: z.string().nullish(),
    head: side,
    base: side,
  })
  .transform(
    ({ number, html_url, title, state, draft = false, merged_at, head, base }): PullRequest => ({
      number,
      url: html_url,
      title,
      state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
      draft,
      // Once a branch is deleted, Gitea has its name only in the label.
      branch: head.ref.startsWith('refs/pull/') ? (head.label ?? head.ref) : head.ref,
      base: base.ref,
      commit: head.sha,
      isFromFork: head.repo?.id !== base.repo?.id,
    }),
  );

export const repository = z.object({ default_branch: z.string() });

const STATES: Record<string, CheckResult['status']> = {
  success: 'passed',
  pending: 'pending',
  skipped: 'skipped',
  warning: 'passed',
};

const commitStatus = z
  .object({
    context: z.string(),
    state: z.string().optional(),
    status: z.string().optional(),
    description: z.string().nullish(),
    target_url: z.string().nullish(),
  })
  .transform(
    ({ context, state, status, description, target_url }): CheckResult => ({
      name: context,
      status: STATES[state ?? status ?? ''] ?? 'failed',
      detail: description || undefined,
      url: target_url || undefined,
    }),
  );

export const combinedStatus = z
  .object({ statuses: z.array(commitStatus).nullish() })
  .transform(({ statuses }) => statuses ?? []);

export const issueComment = z
  .object({ user: author, created_at: z.string(), body: z.string().nullish() })
  .transform(({ user, created_at, body }): Comment => ({ author: user, at: created_at, body: body ?? '' }));

const VERDICTS: Record<string, Comment['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  REQUEST_CHANGES: 'changes_requested',
};

export const review = z.object({
  id: z.number(),
  user: author,
  state: z.string(),
  body: z.string().nullish(),
  submitted_at: z.string().nullish(),
  dismissed: z.boolean().optional(),
  comments_count: z.number().optional(),
});

/** A review that is not yet submitted, or that only holds comments on lines, says nothing itself. */
export function reviewAsComments({ user, state, body, submitted_at, dismissed }: z.output<typeof review>): Comment[] {
  const verdict = dismissed ? undefined : VERDICTS[state];
  if (state === 'PENDING' || !(body || verdict)) return [];
  return [{ author: user, at: submitted_at ?? '', body: body ?? '', verdict }];
}
