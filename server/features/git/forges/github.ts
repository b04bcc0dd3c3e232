import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Account } from '../connections/connection.ts';
import { ForgeApi, type Send } from './api.ts';
import type { TokenOwner } from './failures.ts';
import type { CheckResult, Comment, Forge, PullRequest } from './forge.ts';
import { author, combinedStatus, issueComment, pull, repository, review, reviewAsComments } from './github-shapes.ts';

const user = z.object({ id: z.number(), login: z.string(), name: z.string().nullish(), email: z.string().nullish() });

const CONCLUSIONS: Record<string, CheckResult['status']> = { success: 'passed', neutral: 'passed', skipped: 'skipped' };

const checkRun = z
  .object({
    name: z.string(),
    conclusion: z.string().nullish(),
    html_url: z.string().nullish(),
    output: z.object({ title: z.string().nullish(), summary: z.string().nullish() }),
  })
  .transform(
    ({ name, conclusion, html_url, output }): CheckResult => ({
      name,
      status: conclusion ? (CONCLUSIONS[conclusion] ?? 'failed') : 'pending',
      detail: [output.title, output.summary].filter(Boolean).join(': ') || undefined,
      url: html_url ?? undefined,
    }),
  );
const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform(({ check_runs }) => check_runs);

const lineComment = z
  .object({
    user: author,
    created_at: z.string(),
    body: z.string(),
    path: z.string(),
    line: z.number().nullish(),
    original_line: z.number().nullish(),
  })
  .transform(
    ({ user, created_at, body, path, line, original_line }): Comment => ({
      author: user,
      at: created_at,
      body,
      path,
      line: line ?? original_line ?? undefined,
    }),
  );

/** GitHub's own hosts have an API host beside them, and an Enterprise Server has a path. */
export function githubApiUrl(url: string): string {
  const { hostname } = new URL(url);
  return hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${url}/api/v3`;
}

/** A token may lack the right to one kind of check, which must not hide the comments or pass for no checks. */
function unreadable(name: string): (error: unknown) => CheckResult[] {
  return (error) => {
    if (!(error instanceof BerthError) || error.code !== 'E_DENIED') throw error;
    return [
      { name, status: 'unknown', detail: 'The token may not read these. A classic token with the scope repo can.' },
    ];
  };
}

export function github(owner: TokenOwner, send: Send): Forge {
  const api = new ForgeApi(owner, githubApiUrl(owner.url), send);
  return {
    async account(): Promise<Account> {
      const { id, login, name, email } = await api.get('the account', '/user', user);
      return {
        login,
        name: name || login,
        email: email || `${id}+${login}@users.noreply.${new URL(owner.url).hostname}`,
      };
    },
    defaultBranch: async (path) => (await api.get(path, `/repos/${path}`, repository)).default_branch,
    async pullRequestsFrom(path, branch, state): Promise<PullRequest[]> {
      const query = { head: `${path.split('/')[0]}:${branch}`, state };
      const found = await api.list(`the pull requests of ${path}`, `/repos/${path}/pulls`, z.array(pull), query);
      return found.filter((each) => each.branch === branch && !each.isFromFork);
    },
    pullRequest: (path, number) => api.get(`pull request ${number} of ${path}`, `/repos/${path}/pulls/${number}`, pull),
    open: (path, { branch, ...rest }) =>
      api.change('the pull request', 'POST', `/repos/${path}/pulls`, pull, { head: branch, ...rest }),
    // The REST API cannot change whether a request is a draft.
    update: (path, { number }, { title, body, base }) =>
      api.change('the pull request', 'PATCH', `/repos/${path}/pulls/${number}`, pull, { title, body, base }),
    async checks(path, { commit }): Promise<CheckResult[]> {
      const start = `/repos/${path}/commits/${commit}`;
      const kinds = await Promise.all([
        api.list('the checks', `${start}/check-runs`, checkRuns).catch(unreadable('check runs')),
        api.list('the checks', `${start}/status`, combinedStatus).catch(unreadable('commit statuses')),
      ]);
      return kinds.flat();
    },
    async comments(path, { number }): Promise<Comment[]> {
      const [general, reviews, onLines] = await Promise.all([
        api.list('the comments', `/repos/${path}/issues/${number}/comments`, z.array(issueComment)),
        api.list('the reviews', `/repos/${path}/pulls/${number}/reviews`, z.array(review)),
        api.list('the reviews', `/repos/${path}/pulls/${number}/comments`, z.array(lineComment)),
      ]);
      return [...general, ...reviews.flatMap(reviewAsComments), ...onLines];
    },
  };
}
