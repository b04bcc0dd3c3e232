import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { registerCertificateQuestion } from './certificate-question.ts';
import { followQuickTunnels } from './follow-tunnels.ts';
import type { IngressSettings } from './settings.ts';

interface Dependencies {
  settings: IngressSettings;
  addresses: Addresses;
  workspaces: Workspaces;
}

export const ingressFeature = defineFeature((deps: Dependencies) => {
  const closing = new AbortController();
  return {
    routes: (app) => registerCertificateQuestion(app, deps.addresses),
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
