import type { Settings } from '../../kernel/settings/settings.ts';
import { choice, origin, type SettingsOf } from '../../lib/settings/values.ts';

/** The profiles in compose.yaml. */
export const INGRESSES = ['quick-tunnel', 'named-tunnel', 'domain'] as const;

export const ingressVariables = {
  BERTH_INGRESS: choice(INGRESSES)
    .optional()
    .describe('How Berth is made public: `quick-tunnel`, `named-tunnel` or `domain`. Compose copies COMPOSE_PROFILES.'),
  BERTH_TUNNEL_METRICS_URL: origin
    .default('http://quick-tunnel:2000')
    .describe("With a quick tunnel: cloudflared's metrics server, which tells the public hostname."),
  BERTH_PREVIEW_TUNNEL_METRICS_URL: origin
    .default('http://preview-tunnel:2000')
    .describe('With a quick tunnel: the same for the second tunnel, which serves previews.'),
};

export type IngressSettings = Settings & SettingsOf<typeof ingressVariables>;
