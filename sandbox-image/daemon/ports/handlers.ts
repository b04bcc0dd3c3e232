import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import type { ListeningPort, portOperations, portStreams } from '../../protocol/ports.ts';
import { splice } from '../../protocol/splice.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import type { Supervisor } from '../services/supervisor.ts';
import type { Listeners } from './listeners.ts';
import { leavesProject } from './project.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const NAMED_PORTS = 30;
const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };
const NO_IPV6 = new Set(['EADDRNOTAVAIL', 'ENETUNREACH']);

export function portHandlers(
  { paths }: DaemonContext,
  { listeners }: ProcessTable,
  supervisor: Supervisor,
): { calls: Handlers<typeof portOperations>; streams: StreamHandlers<typeof portStreams> } {
  const connections = new Map<string, Duplex>();
  const listenerOn = async (port: number, signal: AbortSignal): Promise<ListeningPort> => {
    await supervisor.awaitPort(port, signal);
    return requireListener(listeners, port);
  };
  return {
    calls: {
      'ports.list': () => ({ ports: listeners.list() }),
      'ports.find': ({ port }, { signal }) => listenerOn(port, signal),
      'ports.request': async (input, { signal }) => {
        const { probe } = await import('./probe.ts');
        return probe(await dial((await listenerOn(input.port, signal)).address, input.port), input, signal);
      },
      'ports.leavesProject': async ({ port, ...files }, { signal }) => ({
        leaves: leavesProject(paths.root, (await listenerOn(port, signal)).cwd, files),
      }),
      'ports.hangUp': ({ connection }) => {
        connections.get(connection)?.destroy();
        return {};
      },
    },
    streams: {
      'ports.dial': async ({ port }, { signal }) => {
        const listener = await listenerOn(port, signal);
        const socket = await dial(listener.address, port);
        const connection = randomUUID();
        return {
          output: { ...listener, connection },
          serve(stream): void {
            splice(stream, socket);
            if (stream.destroyed) return;
            connections.set(connection, stream);
            stream.once('close', () => connections.delete(connection));
          },
        };
      },
    },
  };
}

async function dial(address: string, port: number): Promise<Socket> {
  const socket = connect({ host: LOOPBACK_FOR[address] ?? address, port, allowHalfOpen: true, noDelay: true });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return socket;
  } catch (error) {
    socket.destroy();
    // A container often has no ::1, and a socket bound to :: then takes IPv4.
    if (address === '::' && NO_IPV6.has(errnoOf(error) ?? '')) return dial('0.0.0.0', port);
    throw new BerthError(
      'E_UPSTREAM',
      `The program on port ${port} did not take the connection. read_process_output may show why.`,
    );
  }
}

export function requireListener(listeners: Listeners, port: number): ListeningPort {
  const found = listeners.find(port);
  if (found) return found;
  const open = listeners.list();
  const named = open.slice(0, NAMED_PORTS).map((listener) => `${listener.port} (${listener.program})`);
  const next =
    open.length > 0
      ? `Open ports: ${named.join(', ')}.`
      : 'No port is open; start_background_process with wait_for_port starts a server.';
  throw new BerthError('E_NOT_FOUND', `No process of this workspace listens on port ${port}. ${next}`);
}
