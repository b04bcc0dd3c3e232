import envPaths from 'env-paths';
import { z } from 'zod';
import { MAX_WAIT_MS } from '../../../sandbox-image/protocol/limits.ts';
import { choice, commaList, flag, origin, secret, wholeNumber } from '../../lib/settings/values.ts';

const proxy = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6(), z.enum(['loopback', 'private'])], {
  error: 'expected addresses, ranges such as 10.0.0.0/8, `loopback` or `private`',
});

export const serverVariables = {
  BERTH_PORT: wholeNumber(0, 65535).default(8787).describe('The port that the server listens on; 0 picks a free one.'),
  BERTH_HOST: z.string().default('127.0.0.1').describe('The address that the server listens on.'),
  BERTH_DATA_DIR: z
    .string()
    .default(() => envPaths('berth', { suffix: '' }).log)
    .meta({
      description: 'Holds the state, the audit log and the workspaces.',
      shownDefault: "the user's state folder",
    }),
  BERTH_CONTROL_SOCKET: z
    .string()
    .optional()
    .describe(
      "The socket by which commands reach the server; keep it out of workspaces' folders. Unset: in the data folder. The image sets it.",
    ),
  BERTH_CONFIG: z.string().optional().describe('The configuration file. Unset: `config/berth.yaml`, if it is there.'),
  BERTH_TOKEN: secret
    .optional()
    .describe("The owner's agent token. Unset: one is made at the first start and shown once."),
  BERTH_ALLOW_UNSANDBOXED: flag
    .default(false)
    .describe('Lets a `local` runtime without bubblewrap be reached from other machines.'),
  BERTH_PUBLIC_URL: origin
    .optional()
    .describe('The address that clients use. Unset: learnt from a quick tunnel, else loopback.'),
  BERTH_ALLOWED_HOSTS: commaList
    .default([])
    .describe('Hostnames to answer to, besides loopback and the public address.'),
  BERTH_ALLOWED_ORIGINS: commaList
    .pipe(z.array(origin))
    .default([])
    .describe('Web origins whose pages may call the MCP routes.'),
  BERTH_EDGE_SECRET: secret
    .optional()
    .describe('A value that your proxy adds to every request; requests without it are refused.'),
  BERTH_EDGE_SECRET_HEADER: z
    .string()
    .toLowerCase()
    .default('x-edge-secret')
    .describe('The header that carries the edge secret.'),
  BERTH_TRUSTED_PROXIES: commaList
    .pipe(z.array(z.string().toLowerCase().pipe(proxy)))
    .default([])
    .describe('Peers whose `X-Forwarded-For` is believed: addresses, ranges, `loopback` or `private`.'),
  BERTH_PUBLIC_TOKENS: flag
    .default(true)
    .describe('Whether static tokens work from other machines. With `false`, clients there must use OAuth.'),
  BERTH_RATE_LIMIT: wholeNumber(0).default(6000).describe('Calls a minute for one token; 0 turns the limit off.'),
  BERTH_CALL_WAIT_MS: wholeNumber(100, MAX_WAIT_MS)
    .default(MAX_WAIT_MS)
    .describe('How long a call waits before it returns a handle. Lower it for a client that gives up sooner.'),
  BERTH_AUDIT_KEEP_MB: wholeNumber(1).default(2048).describe('The size at which the oldest audit files are removed.'),
  BERTH_LOG_LEVEL: choice(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('How much the server logs.'),
};
