import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll } from 'vitest';

/** Stands in for Slack, ntfy and a webhook, each at a path of its own. */
export function useReceiver() {
  const messages: { path: string; headers: IncomingHttpHeaders; body: string; status: number }[] = [];
  const receiver = {
    url: '',
    host: '',
    /** By path. Any other answers with 200. */
    statuses: {} as Record<string, number>,
    tried: (path: string) => messages.filter((each) => each.path === path),
    taken: (path: string) => receiver.tried(path).filter(({ status }) => status === 200),
    /** Less the policy's announcements of the two calls that these tests make in its `notify` tier. */
    notices: (path: string) =>
      receiver
        .tried(path)
        .map(({ body }) => body)
        .filter((body) => !/ runs (save_job|delete_workspace)\b/.test(body)),
    bodies: (path: string) => receiver.taken(path).map(({ body }) => body),
  };
  const server = createServer(async (request, response) => {
    const path = request.url!;
    const body = await text(request);
    const status = receiver.statuses[path] ?? 200;
    messages.push({ path, headers: request.headers, body, status });
    response.writeHead(status, { location: '/redirected' }).end();
  });
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    receiver.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    receiver.url = `http://${receiver.host}`;
  });
  afterAll(() => void server.close().closeAllConnections());
  return receiver;
}

/** A command that waits for a file, and then goes on with `rest`. */
export const after = (file: string, rest: string) => `until [ -e ${file} ]; do sleep 0.05; done; ${rest}`;
