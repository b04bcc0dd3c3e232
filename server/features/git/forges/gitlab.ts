import { z } from 'zod';
import type { Account } from '../connections/connection.ts';
import { ForgeApi, type Send } from './api.ts';
import type { TokenOwner } from './failures.ts';
import {
  type CheckResult,
  type Comment,
  type Forge,
  type Proposal,
  type PullRequest,
  titleWithMark,
  webAddress,
} from './forge.ts';

const user = z.object({
  id: z.number(),
  username: z.string(),
  name: z.string(),
  email: z.string().nullish(),
  commit_email: z.string().nullish(),
});

const project = z.object({ default_branch: z.string() });

const mergeRequest = z
  .object({
    iid: z.number(),
    web_url: webAddress,
    title: z.string(),
    state: z.string(),
    draft: z.boolean().optional(),
    source_branch: z.string(),
    target_branch: z.string(),
    source_project_id: z.number().nullable(),
    target_project_id: z.number(),
    sha: z.string().nullish(),
  })
  .transform(
    (found): PullRequest => ({
      number: found.iid,
      url: found.web_url,
      title: found.title,
      state: found.state === 'merged' || found.state === 'closed' ? found.state : 'open',
      draft: found.draft ?? false,
      branch: found.source_branch,
      base: found.target_branch,
      commit: found.sha ?? undefined,
      isFromFork: found.source_project_id !== found.target_project_id,
    }),
  );

const STATUSES: Record<string, CheckResult['status']> = {
  success: 'passed',
  failed: 'failed',
  canceled: 'failed',
  skipped: 'skipped',
  manual: 'skipped',
};

const pipeline = z.object({ id: z.number(), project_id: z.number(), status: z.string(), web_url: z.string() });
const withPipeline = z.object({ head_pipeline: pipeline.nullish() });

const job = z
  .object({ name: z.string(), status: z.string(), web_url: z.string(), failure_reason: z.string().nullish() })
  .transform(
    ({ name, status, web_url, failure_reason }): CheckResult => ({
      name,
      status: STATUSES[status] ?? 'pending',
      detail: failure_reason ?? undefined,
      url: web_url,
    }),
  );

const note = z.object({
  author: z.object({ username: z.string() }),
  created_at: z.string(),
  body: z.string(),
  system: z.boolean(),
  resolved: z.boolean().nullish(),
  position: z
    .object({ new_path: z.string().nullish(), new_line: z.number().nullish(), old_line: z.number().nullish() })
    .nullish(),
});

/** GitLab records a verdict as a note of its own. */
const VERDICTS = new Map<string, Comment['verdict']>([
  ['approved this merge request', 'approved'],
  ['requested changes', 'changes_requested'],
]);

function noteAsComments({ author, created_at, body, system, resolved, position }: z.output<typeof note>): Comment[] {
  const made = { author: author.username, at: created_at };
  if (system) return VERDICTS.has(body) ? [{ ...made, body: '', verdict: VERDICTS.get(body) }] : [];
  const line = position?.new_line ?? position?.old_line ?? undefined;
  return [{ ...made, body, path: position?.new_path ?? undefined, line, resolved: resolved || undefined }];
}

function fieldsOf(proposal: Proposal): object {
  return {
    title: titleWithMark(proposal, 'Draft:', /^(Draft:|\[Draft\]|\(Draft\))/i),
    // GitLab runs a line such as `/merge` as a command, which would get round the push rules. Markdown's escape stops that.
    description: proposal.body?.replace(/\r\n?/g, '\n').replace(/^([^\S\n]*)\/(?=\w+(\s|$))/gm, '$1\\/'),
    target_branch: proposal.base,
  };
}

export function gitlab(owner: TokenOwner, send: Send): Forge {
  const api = new ForgeApi(owner, `${owner.url}/api/v4`, send);
  const projectAt = (path: string): string => `/projects/${encodeURIComponent(path)}`;
  const requestsAt = (path: string): string => `${projectAt(path)}/merge_requests`;
  return {
    async account(): Promise<Account> {
      const { id, username, name, email, commit_email } = await api.get('the account', '/user', user);
      const hidden = `${id}-${username}@users.noreply.${new URL(owner.url).hostname}`;
      return { login: username, name, email: [commit_email, email].find((each) => each?.includes('@')) ?? hidden };
    },
    defaultBranch: async (path) => (await api.get(path, projectAt(path), project)).default_branch,
    async pullRequestsFrom(path, branch, state): Promise<PullRequest[]> {
      const query = { source_branch: branch, state: state === 'open' ? 'opened' : 'all' };
      const found = await api.list(`the merge requests of ${path}`, requestsAt(path), z.array(mergeRequest), query);
      return found.filter(({ isFromFork }) => !isFromFork);
    },
    pullRequest: (path, number) =>
      api.get(`merge request ${number} of ${path}`, `${requestsAt(path)}/${number}`, mergeRequest),
    open: (path, proposal) =>
      api.change('the merge request', 'POST', requestsAt(path), mergeRequest, {
        ...fieldsOf(proposal),
        source_branch: proposal.branch,
      }),
    update: (path, { number }, proposal) =>
      api.change('the merge request', 'PUT', `${requestsAt(path)}/${number}`, mergeRequest, fieldsOf(proposal)),
    async checks(path, { number }): Promise<CheckResult[]> {
      const { head_pipeline: latest } = await api.get('the pipeline', `${requestsAt(path)}/${number}`, withPipeline);
      if (!latest) return [];
      const jobs = await api.list(
        'the pipeline',
        `/projects/${latest.project_id}/pipelines/${latest.id}/jobs`,
        z.array(job),
      );
      return [{ name: 'pipeline', status: STATUSES[latest.status] ?? 'pending', url: latest.web_url }, ...jobs];
    },
    async comments(path, { number }): Promise<Comment[]> {
      const notes = await api.list('the comments', `${requestsAt(path)}/${number}/notes`, z.array(note));
      return notes.flatMap(noteAsComments);
    },
  };
}
