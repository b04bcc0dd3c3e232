import {
  type Agent,
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
  request as send,
} from 'node:http';
import type { Duplex } from 'node:stream';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { confineSetCookies } from './cookies.ts';
import { headersForVisitor } from './headers.ts';
import { type Notice, refuseUpgrade, sendAnswer } from './pages.ts';
import type { Preview } from './records.ts';

// This uses node:http directly, because proxy libraries normalise the path, which has to arrive byte for byte.

export interface Route {
  preview: Preview;
  agent: Agent;
  headers: OutgoingHttpHeaders;
}

export function noticeOf(error: unknown): Notice {
  const code = errnoOf(error);
  if (code === 'E_NOT_FOUND' || code === 'E_DENIED') return 'appDown';
  return code === 'E_WORKSPACE_UNAVAILABLE' || code === 'E_TIMEOUT' ? 'workspaceDown' : 'appFailed';
}

function ask({ method, url }: IncomingMessage, { agent, headers }: Route): ClientRequest {
  return send({ agent, method, path: url, headers });
}

export function forwardRequest(request: IncomingMessage, response: ServerResponse, route: Route): void {
  const hasBody = 'transfer-encoding' in request.headers || Number(request.headers['content-length']) > 0;
  const outgoing = ask(request, route);
  const abandon = (): void => void (response.writableFinished || outgoing.destroy());
  response.once('close', abandon);
  outgoing.on('error', (error) => {
    if (response.destroyed || response.writableEnded) return;
    response.off('close', abandon);
    // A safe request is repeated if it failed on a pooled connection, which the app may have just closed.
    const canRepeat = outgoing.reusedSocket && !hasBody && /^(GET|HEAD)$/.test(request.method ?? '');
    if (canRepeat && !response.headersSent) return forwardRequest(request, response, route);
    request.resume();
    sendAnswer(response, noticeOf(error));
  });
  outgoing.once('upgrade', (_reply, stream) => {
    stream.destroy();
    sendAnswer(response, 'appFailed');
  });
  outgoing.once('response', (reply) => {
    reply.on('error', () => response.destroy());
    const status = reply.statusCode ?? 0;
    if (status < 200) return void outgoing.destroy(new Error('The app sent no final status.'));
    try {
      response.writeHead(status, headersForVisitor(reply, route.preview));
    } catch {
      // Node parses some headers that it refuses to write. The connection is cut, so that an app cannot crash the
      // server.
      return void response.destroy();
    }
    // An event stream's headers are sent at once, because its first event may take a long time.
    if (reply.headers['content-type']?.startsWith('text/event-stream')) response.flushHeaders();
    reply.pipe(response);
  });
  if (hasBody) request.pipe(outgoing);
  else outgoing.end();
}

/**
 * Forwards an upgrade. Bytes flow only after the app has accepted it, so that a refused one cannot bypass the checks on
 * requests.
 */
export function forwardUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer, route: Route): void {
  const { 'content-length': _length, 'transfer-encoding': _encoding, ...headers } = route.headers;
  const outgoing = ask(request, { ...route, headers: { ...headers, connection: 'Upgrade', upgrade: 'websocket' } });
  socket.once('close', () => outgoing.destroy());
  outgoing.on('error', (error) => refuseUpgrade(socket, noticeOf(error)));
  outgoing.once('response', ({ statusCode = 0 }) => refuseUpgrade(socket, Math.max(statusCode, 400)));
  outgoing.once('upgrade', (reply, stream, appHead) => {
    stream.on('error', () => socket.destroy());
    if (socket.destroyed) return void stream.destroy();
    socket.once('close', () => stream.destroy());
    stream.once('close', () => socket.end(() => socket.destroy()));
    socket.write(switchingHead(reply), 'latin1');
    socket.write(appHead);
    stream.write(head);
    socket.pipe(stream).pipe(socket);
  });
  outgoing.end();
}

function switchingHead({ headers }: IncomingMessage): string {
  const lines = [
    'HTTP/1.1 101 Switching Protocols',
    'Connection: Upgrade',
    'Upgrade: websocket',
    ...Object.entries(headers).flatMap(([name, value]) =>
      name.startsWith('sec-websocket-') ? `${name}: ${value}` : [],
    ),
    ...confineSetCookies(headers['set-cookie'] ?? []).map((line) => `set-cookie: ${line}`),
  ];
  return `${lines.join('\r\n')}\r\n\r\n`;
}
