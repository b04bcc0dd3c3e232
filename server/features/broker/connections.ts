import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { unbatched } from '../../../sandbox-image/protocol/unbatched.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { canonicalHost, type Destination, formatDestination } from '../../lib/network/hosts.ts';
import type { Egress } from '../egress/public.ts';
import type { Authority } from './authority.ts';
import { HttpExchange, type Route } from './exchange.ts';
import type { Onward } from './onward.ts';
import type { Passes } from './passes.ts';
import type { Sources } from './sources.ts';

const TLS_HANDSHAKE = 0x16;
const IDLE_MS = 60_000;

interface Dependencies {
  log: Logger;
  guard: Guard;
  egress: Egress;
  authority: Authority;
  passes: Passes;
  onward: Onward;
  sources: Sources;
}

/** Ends workspaces' connections to brokered hosts, and gives each request to the host's handlers. */
export class Connections {
  private readonly routes = new WeakMap<object, Route>();
  private readonly server: Server;

  constructor(private readonly deps: Dependencies) {
    this.server = createServer({ requestTimeout: 0, keepAliveTimeout: IDLE_MS, maxHeaderSize: 64 * 1024 })
      .on('request', (request, response) => void this.serveRequest(request, response, false))
      .on('upgrade', (request, socket, head) => {
        socket.unshift(head);
        const response = new ServerResponse(request);
        response.shouldKeepAlive = false;
        response.once('finish', () => socket.end()).assignSocket(socket as Socket);
        void this.serveRequest(request, response, true);
      });
  }

  async serve(workspace: Workspace, destination: Destination, stream: Duplex): Promise<void> {
    const { guard, sources, onward, egress } = this.deps;
    const closed = new AbortController();
    stream.once('close', () => closed.abort()).once('aborted', () => stream.destroy());
    guard.watchConnection(stream, { isAuthorized: () => sources.at(workspace, destination).length > 0 });

    await once(stream, 'readable', { signal: closed.signal });
    const first: Buffer | null = stream.read();
    if (!first) return void stream.end();
    stream.unshift(first);
    const isSecure = first[0] === TLS_HANDSHAKE;
    const socket = isSecure ? await this.secure(workspace, destination, stream, closed.signal) : unbatched(stream);
    const url = new URL(`${isSecure ? 'https' : 'http'}://${formatDestination(destination)}`);
    const agent = onward.agentFor(url, (signal) => egress.connect(workspace, destination, signal), closed.signal);
    closed.signal.addEventListener('abort', () => agent.destroy());
    this.routes.set(socket, { workspace, url, agent });
    this.server.emit('connection', socket);
    socket.resume();
  }

  private async secure(
    workspace: Workspace,
    { host }: Destination,
    stream: Duplex,
    signal: AbortSignal,
  ): Promise<TLSSocket> {
    const secureContext = await this.deps.authority.contextFor(host);
    const { TLSSocket } = await import('node:tls');
    signal.throwIfAborted();
    const socket = new TLSSocket(stream as Socket, {
      isServer: true,
      secureContext,
      ALPNProtocols: ['http/1.1'],
      SNICallback: (name, done) =>
        canonicalHost(name) === host ? done(null, secureContext) : done(new Error('The TLS name is another host')),
    });
    socket.on('error', () => stream.destroy()).once('end', () => socket.end());
    try {
      await once(socket, 'secure', { signal });
      return socket;
    } catch (error) {
      this.deps.egress.tell(
        workspace,
        `A program broke off TLS with ${host}. Berth answers for that host with its own certificate, over HTTP/1.1, to add a credential. Start the program again if it is older than the credential, or have it trust the file in $SSL_CERT_FILE.`,
      );
      throw error;
    }
  }

  private async serveRequest(request: IncomingMessage, response: ServerResponse, isWebSocket: boolean): Promise<void> {
    const route = this.routes.get(request.socket) as Route;
    const hosts = this.deps.sources.of(route.workspace).filter(({ origin }) => origin === route.url.origin);
    const swaps = hosts.flatMap((host) => host.swaps ?? []);
    const exchange = new HttpExchange(this.deps, route, { request, response, isWebSocket }, swaps);
    try {
      const problem = problemWith(request, route.url, isWebSocket);
      if (problem) return await exchange.answer(400, `Berth refused the request: ${problem}.\n`);
      for (const host of hosts) if (!exchange.isSettled) await host.handle(exchange);
      if (!exchange.isSettled) await exchange.relay(await exchange.send());
    } catch (error) {
      if (exchange.isSettled || response.destroyed) return void response.destroy();
      const isExpected = error instanceof BerthError;
      if (!isExpected) this.deps.log.error({ err: error }, 'A brokered request failed');
      const message = isExpected ? error.message : "Berth failed on this request. The server's log has the cause.";
      this.deps.egress.tell(route.workspace, message);
      await exchange.answer(!isExpected ? 500 : error.code === 'E_UPSTREAM' ? 502 : 403, `${message}\n`);
    }
  }
}

/** A request that names another host could take the credential to another site behind the same address. */
function problemWith({ url = '', headers }: IncomingMessage, origin: URL, isUpgrade: boolean): string | undefined {
  if (!url.startsWith('/')) return 'its target must be a path';
  if (URL.parse(`${origin.protocol}//${headers.host}`)?.href !== origin.href)
    return `its Host header must be ${origin.host}, the host that was connected to`;
  if (isUpgrade && headers.upgrade?.toLowerCase() !== 'websocket')
    return 'a host with a brokered credential takes only HTTP/1.1 and WebSockets';
  return undefined;
}
