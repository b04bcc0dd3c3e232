import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import { version } from '../package.json';
import { BerthError, errnoOf } from '../sandbox-image/protocol/errors.ts';
import type { Transport } from './api.ts';
import { type Connection, readReply } from './connection.ts';
import { isJson, notBerth, notLetIn, proxyFailure, unreachable, versionAdvice } from './failures.ts';
import type { Access } from './saved-login.ts';

/** The pauses before each new try. Together they outlast a restart of the server. */
const RETRY_MS = [250, 750, 2000, 4000];
const CONNECT_TIMEOUT_MS = 30_000;
/** After these, nothing has been sent. */
const NOT_CONNECTED = ['ECONNREFUSED', 'EAI_AGAIN'];

/** A server that is reached by its address. */
export class Remote implements Connection {
  readonly url: string;

  constructor(
    private readonly access: Access,
    private readonly pauses: number[] = RETRY_MS,
  ) {
    this.url = access.url;
  }

  readonly transport: Transport = async ({ method, url, body, signal }) => {
    const response = await this.request(method, url, body, signal);
    if (response.statusCode !== 200 || !isJson(response)) throw await this.explain(response);
    return json(response).catch((error) => {
      throw error instanceof SyntaxError ? notBerth(this.url) : unreachable(this.url, error);
    });
  };

  /** A string body is sent as JSON. A request is sent again only if it changes nothing, or is known not to have run. */
  async request(method: string, url: string, body?: string | Readable, signal?: AbortSignal): Promise<IncomingMessage> {
    const onlyReads = method === 'GET' || method === 'HEAD';
    for (const pause of typeof body === 'object' ? [] : this.pauses) {
      const outcome = await this.send(method, url, body, signal).catch((error: Error) => error);
      signal?.throwIfAborted();
      if (!isWorthRetrying(outcome, onlyReads)) return this.checked(outcome);
      if (!(outcome instanceof Error)) outcome.resume();
      await delay(pause, undefined, { signal });
    }
    return this.checked(await this.send(method, url, body, signal).catch((error: Error) => error));
  }

  async webSocket(url: string): Promise<WebSocket> {
    const { WebSocket } = await import('ws');
    const options = { headers: this.headers(), handshakeTimeout: CONNECT_TIMEOUT_MS, perMessageDeflate: false };
    const socket = new WebSocket(this.url.replace(/^http/, 'ws') + url, options);
    return socket.once('upgrade', (response) => response.socket.setKeepAlive(true, CONNECT_TIMEOUT_MS));
  }

  async explain(failure: Error | IncomingMessage): Promise<Error> {
    if (failure instanceof Error) return unreachable(this.url, failure);
    const { statusCode = 500 } = failure;
    const refusal = isJson(failure) ? await readReply(failure).catch((error) => error) : void failure.resume();
    if (!(refusal instanceof BerthError) || (refusal.code === 'E_INTERNAL' && statusCode !== 500))
      return statusCode >= 500 ? proxyFailure(this.url, statusCode) : notBerth(this.url, failure);
    if (statusCode === 401 || refusal.message.startsWith('Too many wrong tokens'))
      return notLetIn(this.access, refusal);
    const lacksRoute = refusal.message.startsWith('There is no such route');
    if (!lacksRoute && refusal.code !== 'E_INVALID_ARGUMENT') return refusal;
    const theirs = await this.serverVersion().catch(() => version);
    if (lacksRoute) return new BerthError('E_UNSUPPORTED', versionAdvice(this.url, theirs, version));
    if (theirs === version) return refusal;
    return new BerthError(refusal.code, `${refusal.message} ${versionAdvice(this.url, theirs, version)}`);
  }

  /** Throws if no Berth is there. */
  async serverVersion(): Promise<string> {
    const response = await this.request('GET', '/');
    if (response.statusCode === 403) throw await this.explain(response);
    const about = (await json(response).catch(() => undefined)) as { name?: string; version?: string } | undefined;
    if (about?.name !== 'berth') throw notBerth(this.url, response);
    return String(about.version);
  }

  private async checked(outcome: Error | IncomingMessage): Promise<IncomingMessage> {
    if (outcome instanceof Error) throw await this.explain(outcome);
    const { statusCode = 500 } = outcome;
    if (statusCode === 401 || (statusCode >= 300 && !isJson(outcome))) throw await this.explain(outcome);
    return outcome;
  }

  private async send(
    method: string,
    url: string,
    body: string | Readable | undefined,
    signal: AbortSignal | undefined,
  ): Promise<IncomingMessage> {
    const headers = { ...this.headers(), ...(typeof body === 'string' && { 'content-type': 'application/json' }) };
    const request = this.url.startsWith('https:') ? secureRequest : plainRequest;
    // A change gets a connection of its own: on a kept one that the server has just closed, its fate would be unknown.
    const agent = method === 'GET' ? undefined : false;
    const outgoing = request(this.url + url, { method, headers, signal, agent });
    outgoing.once('socket', (socket) => {
      if (!socket.connecting) return;
      const timer = setTimeout(() => outgoing.destroy(new Error('no answer in 30 s')), CONNECT_TIMEOUT_MS).unref();
      socket.once('connect', () => clearTimeout(timer)).setKeepAlive(true, CONNECT_TIMEOUT_MS);
    });
    if (typeof body === 'object') body.once('error', (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end(body);
    const [response] = await once(outgoing, 'response');
    // A refused upload is cut while it is still being sent, which the refusal explains.
    outgoing.on('error', () => {});
    return response;
  }

  private headers(): Record<string, string> {
    const { token } = this.access;
    return { 'user-agent': `berth/${version}`, ...(token && { authorization: `Bearer ${token}` }) };
  }
}

function isWorthRetrying(outcome: Error | IncomingMessage, onlyReads: boolean): boolean {
  if (outcome instanceof Error) {
    const code = errnoOf(outcome) ?? '';
    return NOT_CONNECTED.includes(code) || (onlyReads && code === 'ECONNRESET');
  }
  return onlyReads && [502, 503, 504].includes(outcome.statusCode ?? 500);
}
