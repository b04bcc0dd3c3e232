import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** Serves the repositories in `dir` with git's own backend, which takes pushes only from a named user. */
export async function serveGit(dir: string, request: IncomingMessage, response: ServerResponse, user?: string) {
  const url = new URL(request.url!, 'https://forge');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: dir,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: user,
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
  };
  const backend = spawn('git', ['http-backend'], { env });
  request.pipe(backend.stdin.on('error', () => {}));
  const output = await buffer(backend.stdout);
  const bodyAt = output.indexOf('\r\n\r\n') + 4;
  const type = /Content-Type: (.*)\r/.exec(output.toString('latin1', 0, bodyAt))?.[1];
  response.setHeader('content-type', type ?? 'text/plain').end(output.subarray(bodyAt));
}
