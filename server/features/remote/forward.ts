import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { urlOf } from '../../../client/api.ts';
import { runChannel } from '../../../client/channel.ts';
import { opened } from '../../../client/connection.ts';
import { BerthError, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { printable } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';

export interface PortPair {
  local: number;
  remote: number;
}

/** Listens on this machine's loopback until it is interrupted, or its access ends. */
export async function forward(
  { connection }: Pick<ApiContext, 'connection'>,
  workspace: string,
  pairs: PortPair[],
): Promise<void> {
  const url = urlOf('/api/workspaces/:workspace/forward', { workspace });
  // A refusal is better told now than at the first connection.
  (await opened(connection, url)).terminate();

  const stop = new AbortController();
  const sockets = new Set<Socket>();
  async function carry(socket: Socket, port: number): Promise<void> {
    const gone = new AbortController();
    sockets.add(socket);
    socket.on('error', () => gone.abort()).once('close', () => sockets.delete(socket));
    try {
      const ends = { input: socket, stdout: socket, onEof: () => void socket.end(), signal: gone.signal };
      await runChannel(connection, url, { port }, ends);
      socket.end();
    } catch (error) {
      if (!socket.destroyed) socket.resetAndDestroy();
      if (!(error instanceof BerthError) || stop.signal.aborted) return;
      if (error.code === 'E_DENIED') stop.abort(error);
      else console.error(`berth: ${printable(error.message)}`);
    }
  }

  const servers: Server[] = [];
  try {
    for (const { local, remote } of pairs) {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => carry(socket, remote));
      servers.push(server);
      await once(server.listen(local, '127.0.0.1'), 'listening').catch((error) => {
        throw new OperatorError(
          `Port ${local} of this machine cannot be used (${errnoOf(error)}). Choose another, as in 0:${remote}.`,
        );
      });
      console.log(`127.0.0.1:${(server.address() as AddressInfo).port} -> ${workspace}:${remote}`);
    }
    await Promise.race([once(stop.signal, 'abort'), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    stop.signal.throwIfAborted();
  } finally {
    stop.abort();
    for (const server of servers) server.close();
    for (const socket of sockets) socket.destroy(new Error('Forwarding has stopped'));
  }
}
