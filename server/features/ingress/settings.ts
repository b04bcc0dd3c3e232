import { z } from 'zod';
import { choice, commaList, origin } from '../../lib/settings/values.ts';

const proxy = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6(), z.enum(['loopback', 'private'])], {
  error: 'expected addresses, ranges such as 10.0.0.0/8, `loopback` or `private`',
});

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
  BERTH_TRUSTED_PROXIES: commaList
    .pipe(z.array(z.string().toLowerCase().pipe(proxy)))
    .default([])
    .describe('Peers whose `X-Forwarded-For` is believed: addresses, ranges, `loopback` or `private`.'),
};
