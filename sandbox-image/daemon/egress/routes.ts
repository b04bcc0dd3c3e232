import { type EventEmitter, once } from 'node:events';
import { connect, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { errnoOf } from '../../protocol/errors.ts';
import { TunnelError, type Tunnels } from './tunnels.ts';

const bare = (hostname: string): string => hostname.replace(/[[\]]/g, '');

/** Opens the proxy's connections: through the server, or directly where the workspace has a network of its own. */
export class Routes {
  private proxied: 'all' | string[] = 'all';
  private authorities = '';

  constructor(private readonly tunnels: Tunnels) {}

  configure(proxied: 'all' | string[], authorities: string): void {
    this.proxied = proxied;
    this.authorities = authorities;
  }

  /** Gives up when `client` closes. */
  async open(authority: string, client: EventEmitter): Promise<Duplex> {
    const url = URL.parse(`tcp://${authority.toLowerCase()}`);
    if (this.proxied === 'all' || !url?.port || this.proxied.includes(url.host))
      return this.tunnels.open(authority, client);
    const socket = connect({ host: bare(url.hostname), port: Number(url.port), allowHalfOpen: true, noDelay: true });
    const abandon = (): unknown => socket.destroy(new Error('The client has gone'));
    client.once('close', abandon);
    try {
      await once(socket, 'connect');
      return socket.on('error', () => {});
    } catch (error) {
      throw new TunnelError(502, `${url.host} could not be reached: ${errnoOf(error)}.`);
    } finally {
      client.off('close', abandon);
    }
  }

  /** Some clients, axios among them, ask a proxy for an https URL in place of a tunnel. */
  async secure(socket: Duplex, { hostname }: URL): Promise<Duplex> {
    const tls = await import('node:tls');
    const host = bare(hostname);
    const ca = this.authorities ? [...tls.rootCertificates, this.authorities] : undefined;
    return tls.connect({ socket, host, servername: isIP(host) ? undefined : host, ca });
  }
}
