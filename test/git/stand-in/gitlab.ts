import type { Routes, StandIn } from './server.ts';

const author = { username: 'reviewer' };
const at = (minute: number) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();

/** GitLab. Every merge request has the same pipeline and review. */
export function gitlabRoutes(forge: StandIn): Routes {
  const requests: any[] = [];
  const shown = (request: any) => ({
    iid: request.iid,
    web_url: `${forge.url}/${request.path}/-/merge_requests/${request.iid}`,
    title: request.title,
    description: request.description ?? '',
    state: 'opened',
    draft: request.title.startsWith('Draft:'),
    source_branch: request.source_branch,
    target_branch: request.target_branch,
    source_project_id: 1,
    target_project_id: 1,
    sha: forge.commitOf(request.path, request.source_branch),
  });
  const numbered = ([, iid]: string[]) => requests[Number(iid) - 1];
  return {
    'GET /user': () => ({
      id: 7,
      username: 'ada',
      name: 'Ada Lovelace',
      email: 'ada@example.com',
      commit_email: 'commits@example.com',
    }),
    'GET /projects/{id}': () => ({ default_branch: 'main' }),
    'GET /projects/{id}/merge_requests': ({ params, query }) =>
      requests
        .filter(({ path, source_branch }) => path === params[0] && source_branch === query.source_branch)
        .map(shown),
    'POST /projects/{id}/merge_requests': ({ params, body }) => {
      requests.push({ ...body, path: params[0], iid: requests.length + 1 });
      return shown(requests.at(-1));
    },
    'GET /projects/{id}/merge_requests/{merge_request_iid}': ({ params }) =>
      numbered(params) && {
        ...shown(numbered(params)),
        head_pipeline: { id: 3, project_id: 1, status: 'running', web_url: forge.url },
      },
    'PUT /projects/{id}/merge_requests/{merge_request_iid}': ({ params, body }) =>
      shown(Object.assign(numbered(params), body)),
    'GET /projects/{id}/pipelines/{pipeline_id}/jobs': () => [
      { name: 'lint', status: 'success', web_url: forge.url },
      { name: 'test', status: 'failed', web_url: forge.url, failure_reason: 'script_failure' },
    ],
    'GET /projects/{id}/merge_requests/{noteable_id}/notes': () => [
      ...Array.from({ length: 70 }, (_, index) => ({
        author,
        created_at: at(index + 2),
        body: `${index} `.repeat(200),
        system: false,
      })).reverse(),
      {
        author,
        created_at: at(1),
        body: 'Too curt',
        system: false,
        resolved: false,
        position: { new_path: 'README.md', new_line: 2 },
      },
      { author, created_at: at(0), body: 'requested changes', system: true },
      { author, created_at: at(0), body: 'added 1 commit', system: true },
    ],
  };
}
