import { type EventEmitter, once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { splice } from '../../protocol/splice.ts';
import type { Routes } from './routes.ts';
import { TunnelError } from './tunnels.ts';

const MOST_FORWARDS = 100;

/** Local ports that lead to other hosts, for programs that cannot use a proxy. The server decides each connection. */
export class Forwards {
  private readonly ports = new Map<string, Promise<number>>();

  constructor(private readonly routes: Routes) {}

  /** Connects once first, so that a refusal reaches whoever asked. */
  async portFor(authority: string, client: EventEmitter): Promise<number> {
    (await this.routes.open(authority, client)).destroy();
    const known = this.ports.get(authority);
    if (known) return known;
    if (this.ports.size >= MOST_FORWARDS)
      throw new TunnelError(503, `A workspace has at most ${MOST_FORWARDS} tunnels, until it stops.`);
    const port = this.listen(authority);
    this.ports.set(authority, port);
    return port;
  }

  private async listen(authority: string): Promise<number> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      socket.on('error', () => {});
      this.routes.open(authority, socket).then(
        (stream) => splice(stream, socket),
        () => socket.destroy(),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }
}
