import { z } from 'zod';
import type { Account } from '../connections/connection.ts';
import { ForgeApi, type Send } from './api.ts';
import type { TokenOwner } from './failures.ts';
import { type Comment, type Forge, type Proposal, type PullRequest, titleWithMark } from './forge.ts';
import { author, combinedStatus, issueComment, pull, repository, review, reviewAsComments } from './github-shapes.ts';

const user = z.object({ login: z.string(), full_name: z.string(), email: z.string() });

const lineComment = z
  .object({
    user: author,
    created_at: z.string(),
    body: z.string(),
    path: z.string(),
    position: z.number(),
    original_position: z.number(),
    resolver: z.object({}).nullish(),
  })
  .transform(
    ({ user, created_at, body, path, position, original_position, resolver }): Comment => ({
      author: user,
      at: created_at,
      body,
      path,
      line: position || original_position || undefined,
      resolved: resolver ? true : undefined,
    }),
  );

function fieldsOf(proposal: Proposal): object {
  return { title: titleWithMark(proposal, 'WIP:', /^(WIP:|\[WIP\])/i), body: proposal.body, base: proposal.base };
}

/** Gitea and Forgejo. */
export function gitea(owner: TokenOwner, send: Send): Forge {
  const api = new ForgeApi(owner, `${owner.url}/api/v1`, send, 'limit');
  return {
    async account(): Promise<Account> {
      const { login, full_name, email } = await api.get('the account', '/user', user);
      return { login, name: full_name || login, email };
    },
    defaultBranch: async (path) => (await api.get(path, `/repos/${path}`, repository)).default_branch,
    async pullRequestsFrom(path, branch, state): Promise<PullRequest[]> {
      // The API has no filter by branch.
      const isFrom = (each: PullRequest): boolean => each.branch === branch && !each.isFromFork;
      const subject = `the pull requests of ${path}`;
      const found = await api.list(subject, `/repos/${path}/pulls`, z.array(pull), { state }, (all) =>
        all.some(isFrom),
      );
      return found.filter(isFrom);
    },
    pullRequest: (path, number) => api.get(`pull request ${number} of ${path}`, `/repos/${path}/pulls/${number}`, pull),
    open: (path, proposal) =>
      api.change('the pull request', 'POST', `/repos/${path}/pulls`, pull, {
        ...fieldsOf(proposal),
        head: proposal.branch,
      }),
    update: (path, { number }, proposal) =>
      api.change('the pull request', 'PATCH', `/repos/${path}/pulls/${number}`, pull, fieldsOf(proposal)),
    checks: (path, { commit }) => api.list('the checks', `/repos/${path}/commits/${commit}/status`, combinedStatus),
    async comments(path, { number }): Promise<Comment[]> {
      const start = `/repos/${path}/pulls/${number}/reviews`;
      const [comments, reviews] = await Promise.all([
        api.get('the comments', `/repos/${path}/issues/${number}/comments`, z.array(issueComment)),
        api.list('the reviews', start, z.array(review)),
      ]);
      for (const each of reviews) {
        comments.push(...reviewAsComments(each));
        if (each.comments_count && each.state !== 'PENDING')
          comments.push(...(await api.get('the reviews', `${start}/${each.id}/comments`, z.array(lineComment))));
      }
      return comments;
    },
  };
}
