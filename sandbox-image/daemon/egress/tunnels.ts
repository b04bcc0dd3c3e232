import { EventEmitter, once } from 'node:events';
import { type ClientHttp2Session, connect } from 'node:http2';
import type { Duplex } from 'node:stream';
import { decodeHeader, STREAM_HEADER } from '../../protocol/link.ts';
import { MOST_TUNNELS, TUNNEL_SESSION_OPTIONS, TUNNELS_WINDOW_BYTES } from '../../protocol/proxy.ts';
import { unbatched } from '../../protocol/unbatched.ts';
import { readingAhead } from '../read-ahead.ts';

/** Long enough for the server to restart. */
const SERVER_PATIENCE_MS = 60_000;
const DROPPED = "Berth's server dropped the connection. Try again.";

export class TunnelError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Asks the server for connections, on whichever link is the latest. */
export class Tunnels {
  private session: ClientHttp2Session | undefined;
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly queue: (() => void)[] = [];
  private taken = 0;

  attach(stream: Duplex): void {
    if (stream.destroyed) return;
    const transport = readingAhead(stream.once('end', () => stream.destroy()));
    const session = connect('http://server', { ...TUNNEL_SESSION_OPTIONS, createConnection: () => transport });
    // The server opens a new session once this one's transport has closed.
    for (const event of ['error', 'goaway', 'close']) session.on(event, () => transport.destroy());
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(TUNNELS_WINDOW_BYTES));
    session.once('remoteSettings', () => {
      this.session = session;
      this.events.emit('attached');
    });
    transport.once('close', () => session.destroy());
  }

  /** Gives up when `client` closes. */
  async open(authority: string, client: EventEmitter): Promise<Duplex> {
    const abandoned = new AbortController();
    const abandon = (): void => abandoned.abort();
    client.once('close', abandon);
    await this.takePlace();
    try {
      const session = await this.liveSession();
      abandoned.signal.throwIfAborted();
      const stream = await this.request(session, authority, abandoned.signal);
      if (stream.destroyed) throw new TunnelError(502, DROPPED);
      return stream.once('close', () => this.freePlace());
    } catch (error) {
      this.freePlace();
      throw error;
    } finally {
      client.off('close', abandon);
    }
  }

  private async takePlace(): Promise<void> {
    if (this.taken < MOST_TUNNELS) this.taken++;
    else await new Promise<void>((resolve) => this.queue.push(resolve));
  }

  private freePlace(): void {
    const next = this.queue.shift();
    if (next) next();
    else this.taken--;
  }

  private async liveSession(): Promise<ClientHttp2Session> {
    if (!this.session || this.session.destroyed || this.session.closed) {
      await once(this.events, 'attached', { signal: AbortSignal.timeout(SERVER_PATIENCE_MS) }).catch(() => {
        throw new TunnelError(503, "Berth's server, which makes this workspace's connections, is not running.");
      });
    }
    return this.session as ClientHttp2Session;
  }

  private request(session: ClientHttp2Session, authority: string, signal: AbortSignal): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const stream = session.request({ ':method': 'CONNECT', ':authority': authority }, { signal });
      stream.on('error', () => {});
      stream.once('close', () => reject(new TunnelError(502, DROPPED)));
      stream.once('response', ({ ':status': status = 502, [STREAM_HEADER]: reason }) => {
        if (status === 200) return resolve(unbatched(stream));
        reject(new TunnelError(status, String(decodeHeader(reason))));
        stream.resume().end();
      });
    });
  }
}
