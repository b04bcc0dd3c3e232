import { once } from 'node:events';
import type { FastifyInstance } from 'fastify';
import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { droppedTunnelRemedy, watchQuickTunnel } from './quick-tunnel.ts';
import type { IngressSettings } from './settings.ts';

/** How long the banner waits for a quick tunnel to connect. */
const FIRST_CONNECTION_MS = 20_000;

interface Dependencies {
  settings: IngressSettings;
  addresses: Addresses;
  workspaces: Workspaces;
}

export const ingressFeature = defineFeature((deps: Dependencies) => {
  const closing = new AbortController();
  return {
    routes: (app) => registerCertificateQuestion(app, deps),
    banner: () => bannerLines(deps),
    async start(): Promise<void> {
      checkIngress(deps);
      if (deps.settings.BERTH_INGRESS === 'quick-tunnel') await followQuickTunnels(deps, closing.signal);
    },
    close: () => closing.abort(),
  };
});

function checkIngress({ settings, workspaces }: Dependencies): void {
  const { BERTH_INGRESS: ingress, BERTH_PUBLIC_URL: url } = settings;
  if (ingress === undefined) return;
  if (ingress !== 'quick-tunnel') {
    if (url?.startsWith('https://')) return;
    throw new OperatorError(`BERTH_PUBLIC_URL: \`${ingress}\` needs it, as https://<your domain>.`);
  }
  if (url) throw new OperatorError('BERTH_PUBLIC_URL: a quick tunnel chooses its own address. Remove one of the two.');
  if (workspaces.runtime.description.isolation === 'none' && !settings.BERTH_ALLOW_UNSANDBOXED) {
    throw new OperatorError(
      'Without bubblewrap, workspaces have no sandbox, so Berth refuses a tunnel. Install bubblewrap, use Docker, or accept the risk with BERTH_ALLOW_UNSANDBOXED=true.',
    );
  }
}

async function followQuickTunnels({ settings, addresses }: Dependencies, signal: AbortSignal): Promise<void> {
  const first = new EventTarget();
  let bannerShown = false;
  void watchQuickTunnel(settings.BERTH_PREVIEW_TUNNEL_METRICS_URL, signal, {
    connected(origin): void {
      if (origin === addresses.previewUrl) console.log("The previews' tunnel is connected again.");
      addresses.previewUrl = origin;
    },
    lost: () => console.log(`The previews' tunnel has lost its connection. ${droppedTunnelRemedy('preview-tunnel')}`),
  });
  void watchQuickTunnel(settings.BERTH_TUNNEL_METRICS_URL, signal, {
    connected(origin): void {
      const news =
        origin === addresses.publicUrl
          ? 'The tunnel is connected again, at the same address.'
          : `The tunnel has a new address. Give your clients this MCP URL: ${origin}/mcp`;
      addresses.publicUrl = origin;
      if (bannerShown) console.log(news);
      first.dispatchEvent(new Event('connected'));
    },
    lost: () => console.log(`The tunnel has lost its connection. ${droppedTunnelRemedy('quick-tunnel')}`),
  });
  await once(first, 'connected', { signal: AbortSignal.timeout(FIRST_CONNECTION_MS) }).catch(() => {});
  bannerShown = true;
}

function bannerLines({ settings, addresses }: Dependencies): string[] {
  if (!isLoopback(new URL(addresses.publicUrl).hostname)) {
    return ['Notion      add a custom MCP server with the URL above and the header `Authorization: Bearer <token>`'];
  }
  if (settings.BERTH_INGRESS) {
    return [
      'Tunnel      not connected yet; its address is printed here when it is. It needs outbound port 7844,',
      '            over UDP or TCP. `docker compose logs quick-tunnel` says what holds it up.',
    ];
  }
  return [
    'Notion      takes the URL above and the header `Authorization: Bearer <token>`, once that URL is public:',
    '            put COMPOSE_PROFILES=quick-tunnel in .env for Compose, or see docs/start/deploying.md',
  ];
}

/**
 * Caddy asks here before it requests a certificate, so that strangers cannot use up the authority's rate limits with
 * made-up names.
 */
function registerCertificateQuestion(app: FastifyInstance, { addresses }: Dependencies): void {
  const config = { access: 'public', internal: true } as const;
  app.get<{ Querystring: { domain?: unknown } }>('/ingress/ask', { config }, async (request, reply) => {
    // A forwarded request is refused, because only Caddy's own arrives without `X-Forwarded-For`.
    if (request.headers['x-forwarded-for'] !== undefined) return reply.callNotFound();
    const domain = String(request.query.domain).toLowerCase();
    const isOwn = addresses.answersTo(domain) && !isLoopback(domain);
    const allowed = isOwn || (await app.inject({ url: '/previews/ask', query: { domain } })).statusCode === 200;
    return reply.code(allowed ? 200 : 404).send();
  });
}
