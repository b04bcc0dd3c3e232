import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex, Writable } from 'node:stream';
import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Interceptor } from '../../kernel/http/listener.ts';
import { trustedProxies } from '../../kernel/http/proxies.ts';
import { hashSecret, matchesHash } from '../../lib/ids.ts';
import { hostnameOf } from '../../lib/network/hostnames.ts';
import { namedFiles } from './dev-routes.ts';
import { Entrance, type Visit } from './entrance.ts';
import { forwardRequest, forwardUpgrade, noticeOf, type Route } from './forward.ts';
import { headersForApp, isFromOtherOrigin } from './headers.ts';
import { type Notice, refuseUpgrade, sendAnswer } from './pages.ts';
import { LINK_PATH, type Previews } from './previews.ts';
import type { PreviewsSettings } from './settings.ts';
import { Traffic } from './traffic.ts';

interface Dependencies {
  settings: PreviewsSettings;
  log: Logger;
  audit: AuditLog;
  addresses: Addresses;
  guard: Guard;
}

/** Everything that arrives for a preview's origin. */
export class Gateway implements Interceptor {
  readonly traffic: Traffic;
  private readonly entrance: Entrance;
  private readonly isProxy: ReturnType<typeof trustedProxies>;

  constructor(
    private readonly deps: Dependencies,
    private readonly previews: Previews,
  ) {
    this.entrance = new Entrance(deps, previews);
    this.traffic = new Traffic(deps.guard, (visit) => this.entrance.isAuthorized(visit));
    this.isProxy = trustedProxies(deps.settings);
  }

  owns({ headers }: IncomingMessage): boolean {
    return this.previews.origins.owns(hostnameOf(headers.host));
  }

  request(request: IncomingMessage, response: ServerResponse): void {
    this.serveRequest(request, response).catch((error) => sendAnswer(response, this.explain(error)));
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.serveUpgrade(request, socket, head).catch((error) => refuseUpgrade(socket, this.explain(error)));
  }

  private async serveRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const fault = this.arrivalFault(request);
    if (fault) return sendAnswer(response, fault);
    if (request.url?.split('?', 1)[0] === LINK_PATH) {
      return sendAnswer(response, this.entrance.followLink(request, this.addressOf(request)));
    }
    const visit = this.entrance.admit(request);
    if (!visit) return sendAnswer(response, this.entrance.refuseVisit(request));
    const route = await this.route(request, response, visit);
    if (typeof route === 'string') sendAnswer(response, route);
    else if (!response.destroyed) forwardRequest(request, response, route);
  }

  private async serveUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const isWebSocket = request.method === 'GET' && request.headers.upgrade?.toLowerCase() === 'websocket';
    const visit =
      this.arrivalFault(request) ?? (isWebSocket ? this.entrance.admit(request) : 'badRequest') ?? 'private';
    const route = typeof visit === 'string' ? visit : await this.route(request, socket, visit);
    if (typeof route === 'string') refuseUpgrade(socket, route);
    else if (!socket.destroyed) forwardUpgrade(request, socket, head, route);
  }

  private arrivalFault({ headers, url }: IncomingMessage): Notice | undefined {
    const { BERTH_EDGE_SECRET: secret, BERTH_EDGE_SECRET_HEADER: header } = this.deps.settings;
    if (secret && !matchesHash(String(headers[header]), hashSecret(secret))) return 'bypassedEdge';
    return url?.startsWith('/') ? undefined : 'badRequest';
  }

  private async route(request: IncomingMessage, connection: Writable, visit: Visit): Promise<Route | Notice> {
    const { preview, workspace } = visit;
    if (isFromOtherOrigin(request, preview.origin)) return 'otherOrigin';
    if (request.headers['service-worker'] && this.previews.origins.shared) return 'serviceWorker';
    this.traffic.watch(connection, visit);
    const files = namedFiles(request.url ?? '');
    if (files && (await workspace.call('ports.leavesProject', { port: preview.port, ...files })).leaves) {
      return 'outsideProject';
    }
    const arrival = { address: this.addressOf(request), edgeSecretHeader: this.deps.settings.BERTH_EDGE_SECRET_HEADER };
    return { preview, agent: this.traffic.agentFor(visit), headers: headersForApp(request, preview, arrival) };
  }

  private addressOf({ socket: { remoteAddress = '' }, headers }: IncomingMessage): string {
    const forwarded = headers['x-forwarded-for']?.toString().split(',').at(-1)?.trim();
    return forwarded && this.isProxy(remoteAddress, 0) ? forwarded : remoteAddress;
  }

  private explain(error: unknown): Notice {
    this.deps.log.debug({ err: error }, 'A request to a preview failed');
    return noticeOf(error);
  }
}
