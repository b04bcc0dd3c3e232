import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { errnoOf, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import { AddressGuard } from '../../../lib/network/address-guard.ts';
import { type HostPattern, hostPatterns } from '../../../lib/network/hosts.ts';
import { systemNetwork } from '../../../lib/network/system-network.ts';
import type { NotionSettings } from '../settings.ts';

/** The request never left, so it is safe to repeat. */
export class NotSent extends Error {}

export interface Outgoing {
  method?: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal: AbortSignal;
}

const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

/** HTTP through the address guard and the upstream proxy. Only the API's own host and port may be private. */
export class Transport {
  readonly baseUrl: string;
  private readonly guard: AddressGuard;
  private readonly privateHosts: HostPattern[];

  constructor(settings: NotionSettings) {
    this.baseUrl = settings.NOTION_BASE_URL;
    const base = new URL(this.baseUrl);
    this.guard = new AddressGuard(systemNetwork(settings));
    this.privateHosts = hostPatterns([`${base.hostname}:${portOf(base)}`]);
  }

  /** Connections are never reused, because after a reset on a reused one it is unknown whether a write arrived. */
  async send(url: URL, { method, headers, body, signal }: Outgoing): Promise<IncomingMessage> {
    const socket = await this.connect(url, signal).catch((cause) => {
      throw new NotSent(errnoOf(cause) ?? messageOf(cause), { cause });
    });
    const outgoing = request({
      method,
      path: url.pathname + url.search,
      headers: { ...headers, host: url.host, ...(body && { 'content-length': body.length }) },
      signal,
      createConnection: () => socket,
    });
    outgoing.on('error', () => socket.destroy()).end(body);
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    return response.once('close', () => socket.destroy());
  }

  private async connect(url: URL, signal: AbortSignal): Promise<Duplex> {
    if (!/^https?:$/.test(url.protocol)) throw new Error('it is no http or https address');
    const host = url.hostname.replace(/[[\]]/g, '');
    const socket = await this.guard.connect({ host, port: portOf(url) }, { privateHosts: this.privateHosts, signal });
    if (url.protocol === 'http:') return socket;
    const secure = connectTls({ socket, host, servername: isIP(host) ? undefined : host });
    try {
      await once(secure, 'secureConnect', { signal });
      return secure;
    } catch (error) {
      secure.destroy();
      throw error;
    }
  }
}
