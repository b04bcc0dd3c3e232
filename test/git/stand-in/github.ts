import type { Routes, StandIn } from './server.ts';

const user = { login: 'reviewer' };
const at = (minute: number) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();

/** GitHub Enterprise Server. Every pull request has the same checks and review. */
export function githubRoutes(forge: StandIn): Routes {
  const pulls: any[] = [];
  const shown = (pull: any) =>
    pull && {
      number: pull.number,
      html_url: `${forge.url}/${pull.path}/pull/${pull.number}`,
      title: pull.title,
      body: pull.body ?? null,
      state: 'open',
      draft: pull.draft,
      merged_at: null,
      head: { ref: pull.head, sha: forge.commitOf(pull.path, pull.head), repo: { id: 1 } },
      base: { ref: pull.base, sha: forge.commitOf(pull.path, pull.base), repo: { id: 1 } },
    };
  return {
    'GET /user': () => ({ id: 7, login: 'ada', name: 'Ada Lovelace', email: null }),
    'GET /repos/{owner}/{repo}': () => ({ default_branch: 'main' }),
    'GET /repos/{owner}/{repo}/pulls': ({ params, query }) =>
      pulls.filter(({ path, head }) => path === params.join('/') && query.head === `${params[0]}:${head}`).map(shown),
    'POST /repos/{owner}/{repo}/pulls': ({ params, body }) => {
      pulls.push({ ...body, path: params.join('/'), number: pulls.length + 1 });
      return shown(pulls.at(-1));
    },
    'GET /repos/{owner}/{repo}/pulls/{pull_number}': ({ params }) => shown(pulls[Number(params[2]) - 1]),
    'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': ({ params, body }) =>
      shown(Object.assign(pulls[Number(params[2]) - 1], body)),
    'GET /repos/{owner}/{repo}/commits/{ref}/check-runs': () => ({
      total_count: 2,
      check_runs: [
        {
          name: 'build',
          status: 'in_progress',
          conclusion: null,
          html_url: null,
          output: { title: null, summary: null },
        },
        {
          name: 'test',
          status: 'completed',
          conclusion: 'failure',
          html_url: forge.url,
          output: { title: 'Tests', summary: '1 failed' },
        },
      ],
    }),
    'GET /repos/{owner}/{repo}/commits/{ref}/status': () => ({
      statuses: [{ context: 'lint', state: 'success', description: null, target_url: null }],
    }),
    'GET /repos/{owner}/{repo}/issues/{issue_number}/comments': () =>
      Array.from({ length: 70 }, (_, index) => ({
        user: index ? user : null,
        created_at: at(index + 2),
        body: `${index} `.repeat(200),
      })),
    'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews': () => [
      { id: 1, user, state: 'CHANGES_REQUESTED', body: '', submitted_at: at(0) },
      { id: 2, user, state: 'PENDING', body: 'Not yet sent' },
    ],
    'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments': () => [
      { user, created_at: at(1), body: 'Too curt', path: 'README.md', original_line: 2 },
    ],
  };
}
