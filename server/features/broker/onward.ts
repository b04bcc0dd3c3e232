import { once } from 'node:events';
import { Agent, type ClientRequestArgs } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import type { SecureContext } from 'node:tls';
import { BerthError, errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import { destinationOf } from '../../lib/network/hosts.ts';
import { requestOnce } from '../../lib/network/request-once.ts';
import type { Broker, FetchOptions } from './service.ts';

const HANDSHAKE_TIMEOUT_MS = 20_000;
const FETCH_TIMEOUT_MS = 30_000;
const FETCH_BYTES = 8 * 2 ** 20;

export type Dial = (signal: AbortSignal) => Promise<Duplex>;

/** Connections to a brokered host, with its certificate verified before anything is sent. */
export class Onward {
  private context: SecureContext | undefined;

  /** `authorities` are trusted besides Node's own. */
  constructor(private readonly authorities: string) {}

  /** Keeps one connection for one client's requests. It is never shared between clients. */
  agentFor(url: URL, dial: Dial, signal: AbortSignal): Agent {
    const createConnection = (_: ClientRequestArgs, done: (error: Error | null, socket?: Duplex) => void): void =>
      void this.connect(url, dial, signal).then((socket) => done(null, socket), done);
    return Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection });
  }

  async fetch(url: URL, dial: Dial, options: FetchOptions): ReturnType<Broker['fetch']> {
    const { method, headers, body, maxBytes = FETCH_BYTES, timeoutMs = FETCH_TIMEOUT_MS } = options;
    const timeout = AbortSignal.timeout(timeoutMs);
    const signal = options.signal ? AbortSignal.any([timeout, options.signal]) : timeout;
    let socket: Duplex | undefined;
    try {
      socket = await this.connect(url, dial, signal);
      return await requestOnce(socket, url, { method, headers, body, maxBytes, signal });
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof BerthError) throw new BerthError('E_UPSTREAM', error.message);
      throw failure(url, timeout.aborted ? new Error('it did not answer in time') : error);
    } finally {
      socket?.destroy();
    }
  }

  private async connect(url: URL, dial: Dial, signal: AbortSignal): Promise<Duplex> {
    const tls = await import('node:tls');
    const socket = await dial(signal);
    socket.allowHalfOpen = false;
    if (url.protocol === 'http:') return socket;
    this.context ??= tls.createSecureContext({
      ca: this.authorities ? [...tls.rootCertificates, this.authorities] : undefined,
    });
    const { host } = destinationOf(url);
    const servername = isIP(host) ? undefined : host;
    const secure = tls.connect({ socket, host, servername, secureContext: this.context, rejectUnauthorized: true });
    const timer = setTimeout(() => secure.destroy(new Error('it did not answer in time')), HANDSHAKE_TIMEOUT_MS);
    try {
      await once(secure, 'secureConnect', { signal });
      return secure;
    } catch (error) {
      secure.destroy();
      if (!secure.authorizationError) throw failure(url, error);
      throw new BerthError(
        'E_UPSTREAM',
        `Berth sent nothing to ${url.host}: its certificate does not verify (${errnoOf(error)}). If a company's own authority signed it, the operator can name that in BERTH_CA_FILE.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }
}

export function failure({ host }: URL, error: unknown): BerthError {
  if (error instanceof BerthError) return error;
  return new BerthError('E_UPSTREAM', `Berth's request to ${host} failed: ${errnoOf(error) ?? messageOf(error)}.`);
}
