import { z } from 'zod';
import { commaList, flag, type SettingsOf } from '../settings/values.ts';
import { isLoopback } from './hostnames.ts';
import { HostPattern } from './hosts.ts';

/** Gives the canonical text and not a `HostPattern`, so that settings can be stored as JSON. */
export const hostPattern = z.string().transform((text, context) => {
  const pattern = HostPattern.parse(text);
  if (pattern) return pattern.toString();
  context.addIssue('expected hosts such as example.com, *.example.com, example.com:8443 or 10.1.0.0/16');
  return z.NEVER;
});

export const hostList = z
  .preprocess(
    (value) => (typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : (value ?? [])),
    z.array(hostPattern),
  )
  .default([]);

const proxyAddress = z
  .string()
  .transform((text) => (text.includes('://') ? text : `http://${text}`))
  .pipe(z.url({ protocol: /^https?$/, error: 'expected an HTTP proxy such as http://proxy.example.com:3128' }))
  .optional();

export const proxyVariables = {
  HTTPS_PROXY: proxyAddress.describe("An upstream proxy for the server's and the workspaces' connections."),
  HTTP_PROXY: proxyAddress.describe('The same, for port 80. Either stands in for the other.'),
  NO_PROXY: commaList.default([]).describe('Hosts that are reached without the upstream proxy.'),
  BERTH_PROXY_BY_NAME: flag
    .default(false)
    .describe('Gives the upstream proxy names, not checked addresses. It must then refuse private addresses itself.'),
};

export const secureUrl = z
  .url({ protocol: /^https?$/, error: 'expected an address such as https://id.example.com', abort: true })
  .refine((text) => text.startsWith('https:') || isLoopback(new URL(text).hostname), {
    error: 'expected an https address',
  });

export type ProxySettings = SettingsOf<typeof proxyVariables>;
