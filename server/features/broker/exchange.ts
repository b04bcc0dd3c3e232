import {
  type Agent,
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
  type ServerResponse,
} from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { endToEnd, takePass } from './headers.ts';
import { failure } from './onward.ts';
import type { Passes } from './passes.ts';
import { acceptedEncodings, scrubbedReply } from './reply.ts';
import { scrubbedForms } from './scrubber.ts';
import type { Exchange, Reply, SendOptions, Swap } from './service.ts';
import { scrubFrames } from './websocket-frames.ts';

/** The way from one client to one host. */
export interface Route {
  workspace: Workspace;
  url: URL;
  agent: Agent;
}

interface Dependencies {
  guard: Guard;
  passes: Passes;
}

interface Client {
  request: IncomingMessage;
  response: ServerResponse;
  isWebSocket: boolean;
}

const UPGRADE = { connection: 'Upgrade', upgrade: 'websocket' };

export class HttpExchange implements Exchange {
  readonly workspace: Workspace;
  readonly origin: string;
  readonly method: string;
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  readonly pass: string | undefined;
  readonly signal: AbortSignal;
  private readonly body: AsyncIterableIterator<Buffer>;
  private readonly start: Buffer[] = [];
  private outgoing: ClientRequest | undefined;
  private upgraded: Duplex | undefined;

  /** `swaps` apply to any reply. */
  constructor(
    private readonly deps: Dependencies,
    private readonly route: Route,
    private readonly client: Client,
    private readonly swaps: Swap[],
  ) {
    const { request, response } = client;
    this.workspace = route.workspace;
    this.origin = route.url.origin;
    this.method = request.method as string;
    this.target = request.url as string;
    ({ pass: this.pass, headers: this.headers } = takePass(endToEnd(request.headers)));
    this.body = request.iterator({ destroyOnReturn: false });
    const closed = new AbortController();
    this.signal = closed.signal;
    response.once('close', () => {
      if (!response.writableFinished) closed.abort();
      if (!response.writableFinished || !this.outgoing?.writableEnded) this.outgoing?.destroy();
      this.upgraded?.destroy();
    });
  }

  get isSettled(): boolean {
    return this.client.response.headersSent || this.signal.aborted;
  }

  actor(): Actor | undefined {
    return this.pass ? this.deps.passes.holderOf(this.workspace, this.pass) : undefined;
  }

  async readStart(bytes: number): Promise<Buffer> {
    let size = this.start.reduce((sum, { length }) => sum + length, 0);
    while (size < bytes) {
      const { value, done } = await this.body.next();
      if (done) break;
      this.start.push(value);
      size += value.length;
    }
    return Buffer.concat(this.start);
  }

  async answer(status: number, body: string | Buffer, headers: OutgoingHttpHeaders = {}): Promise<void> {
    this.outgoing?.destroy();
    const dropped = this.dropBody();
    // A client stops sending at an error, but reads a success only once it has sent everything.
    if (status < 400) await dropped;
    const length = Buffer.byteLength(body);
    this.client.response
      .writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers, 'content-length': length })
      .end(body);
  }

  async send({ headers = {}, swaps = [], unaltered, isAuthorized }: SendOptions = {}): Promise<Reply> {
    if (this.outgoing) throw new Error('The request was already sent');
    const { response } = this.client;
    const hadActor = this.actor() !== undefined;
    const isAllowed = (): unknown => (!hadActor || this.actor()) && (!isAuthorized || isAuthorized());
    this.deps.guard.watchConnection(response, { isAuthorized: isAllowed });
    // The handler may have waited, and access may have ended meanwhile.
    if (!(await isAllowed())) response.destroy();
    if (response.destroyed) throw failure(this.route.url, new Error('the connection was ended'));

    const sent = Object.values(headers).filter((value) => value !== undefined);
    const forms = scrubbedForms([...swaps, ...this.swaps], sent);
    const incoming = await this.exchange({ ...this.outgoingHeaders(), ...headers });
    const isSuccess = Math.floor((incoming.statusCode as number) / 100) === 2;
    const keepsBody = this.method === 'HEAD' || (isSuccess && (unaltered || this.isPack(incoming)));
    const reply = scrubbedReply(incoming, forms, keepsBody);
    return this.upgraded ? { ...reply, body: scrubFrames(this.upgraded, forms) } : reply;
  }

  async relay({ status, statusText, headers, body }: Reply, observe?: (chunk: Buffer) => void): Promise<void> {
    const { request, response } = this.client;
    async function* observed(): AsyncGenerator<Buffer> {
      for await (const chunk of body) {
        observe?.(chunk);
        if (chunk.length > 0) yield chunk;
      }
    }
    response.writeHead(status, statusText, this.upgraded ? { ...headers, ...UPGRADE } : headers).flushHeaders();
    if (!this.upgraded) return pipeline(observed, response);
    request.socket.pipe(this.upgraded);
    await pipeline(observed, request.socket);
  }

  private isPack({ headers }: IncomingMessage): boolean {
    const isFetch = this.method === 'POST' && /^[^?]*\/git-upload-pack$/.test(this.target);
    return isFetch && headers['content-type'] === 'application/x-git-upload-pack-result';
  }

  private outgoingHeaders(): OutgoingHttpHeaders {
    const { request, isWebSocket } = this.client;
    return {
      ...this.headers,
      host: this.route.url.host,
      'accept-encoding': acceptedEncodings(this.headers),
      'transfer-encoding': request.headers['transfer-encoding'] && !isWebSocket ? 'chunked' : undefined,
      // No extension is offered, because compressed messages could not be scrubbed.
      ...(isWebSocket && { ...UPGRADE, 'sec-websocket-extensions': undefined, 'content-length': undefined }),
    };
  }

  private exchange(all: OutgoingHttpHeaders): Promise<IncomingMessage> {
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    const outgoing = request({ agent: this.route.agent, method: this.method, path: this.target, headers });
    this.outgoing = outgoing;
    void pipeline(this.wholeBody(), outgoing).catch(() => this.dropBody());
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      outgoing.once('response', (incoming) => {
        isAnswered = true;
        resolve(incoming);
      });
      outgoing.on('error', (error) => {
        // The host closed a kept connection just now. The client sees the same, and knows whether it may try again.
        if (outgoing.reusedSocket && !isAnswered && errnoOf(error) === 'ECONNRESET') this.client.response.destroy();
        reject(failure(this.route.url, error));
      });
      if (!this.client.isWebSocket) return;
      outgoing.once('upgrade', (incoming, socket, head) => {
        socket.on('error', () => {}).unshift(head);
        this.upgraded = socket;
        resolve(incoming);
      });
    });
  }

  private async *wholeBody(): AsyncGenerator<Buffer> {
    yield* this.start.splice(0);
    for (let next = await this.body.next(); !next.done; next = await this.body.next()) yield next.value;
  }

  private async dropBody(): Promise<void> {
    try {
      while (!(await this.body.next()).done);
    } catch {
      // The client has gone.
    }
  }
}
