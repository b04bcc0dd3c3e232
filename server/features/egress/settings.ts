import { z } from 'zod';
import { HostPattern } from '../../lib/network/hosts.ts';
import { choice, commaList, flag } from '../../lib/settings/values.ts';

export const networkMode = choice(['public', 'allowlist', 'none', 'full']);

/** Stays text, in its one spelling, so that settings can be stored as JSON. */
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

export const egressVariables = {
  BERTH_NETWORK: networkMode
    .default('public')
    .describe("A workspace's default network mode: `public`, `allowlist`, `none` or `full`."),
  BERTH_NETWORK_ALLOW: hostList.describe('Public hosts that every workspace in `allowlist` mode may reach.'),
  BERTH_NETWORK_PRIVATE_HOSTS: hostList.describe(
    'Hosts that every workspace in `public` or `allowlist` mode may reach, though their addresses are private.',
  ),
  HTTPS_PROXY: proxyAddress.describe("An upstream proxy for the server's and the workspaces' connections."),
  HTTP_PROXY: proxyAddress.describe('The same, for port 80. Either stands in for the other.'),
  NO_PROXY: commaList.default([]).describe('Hosts that are reached without the upstream proxy.'),
  BERTH_PROXY_BY_NAME: flag
    .default(false)
    .describe('Gives the upstream proxy names, not checked addresses. It must then refuse private addresses itself.'),
};

export const egressWorkspaceSettings = {
  allow_hosts: hostList.describe('Public hosts to reach in `allowlist` mode, besides `BERTH_NETWORK_ALLOW`.'),
  private_hosts: hostList.describe('Private hosts to reach, besides `BERTH_NETWORK_PRIVATE_HOSTS`.'),
};
