import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Duplex } from 'node:stream';
import { encodeHeader, STREAM_HEADER } from '../../../sandbox-image/protocol/link.ts';
import { MOST_STREAMS, TUNNEL_SESSION_OPTIONS, TUNNELS_WINDOW_BYTES } from '../../../sandbox-image/protocol/proxy.ts';
import { splice } from '../../../sandbox-image/protocol/splice.ts';
import { type Destination, parseDestination } from '../../lib/network/hosts.ts';

export type Connection =
  { socket: Duplex } | { serve(stream: Duplex): Promise<void> } | { status: number; reason: string };

/**
 * Serves a workspace's requests for outgoing connections, which `connect` decides. It may ask nothing else of the
 * server.
 */
export function serveTunnels(
  transport: Duplex,
  connect: (destination: Destination, signal: AbortSignal) => Promise<Connection>,
): void {
  // Pending connections are counted separately, because a reset stream frees its slot while its look-up still runs.
  let connecting = 0;

  async function connectionFor(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<Connection> {
    const destination = headers[':method'] === 'CONNECT' && parseDestination(headers[':authority'] ?? '');
    if (!destination) return { status: 400, reason: "Berth's proxy expected a host and a port." };
    if (connecting >= MOST_STREAMS) return { status: 503, reason: 'Too many connections are being opened at once.' };
    const closed = new AbortController();
    stream.once('close', () => closed.abort());
    connecting++;
    return connect(destination, closed.signal).finally(() => connecting--);
  }

  async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const connection = await connectionFor(stream, headers);
    if (stream.closed || stream.destroyed) return void ('socket' in connection && connection.socket.destroy());
    if ('socket' in connection) {
      stream.respond({ ':status': 200 });
      connection.socket.once('close', () => connection.socket.readableEnded || stream.destroy());
      return splice(stream, connection.socket);
    }
    if ('serve' in connection) {
      stream.respond({ ':status': 200 });
      return connection.serve(stream);
    }
    const { status, reason } = connection;
    stream.respond({ ':status': status, [STREAM_HEADER]: encodeHeader(reason) }, { endStream: true });
  }

  const server = createServer(TUNNEL_SESSION_OPTIONS);
  server.on('session', (session) => {
    session.setLocalWindowSize(TUNNELS_WINDOW_BYTES);
    session.once('close', () => transport.destroy());
    for (const event of ['end', 'aborted']) transport.once(event, () => transport.destroy());
    transport.once('close', () => session.destroy());
  });
  server.on('stream', (stream: ServerHttp2Stream, headers) => {
    stream.on('error', () => {});
    answer(stream, headers).catch(() => stream.destroy());
  });
  if (!transport.destroyed) server.emit('connection', transport);
}
