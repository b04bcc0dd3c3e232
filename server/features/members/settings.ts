import { z } from 'zod';
import { isLoopback } from '../../kernel/addresses.ts';
import { choice, commaList, flag } from '../../lib/settings/values.ts';
import { hostList } from '../egress/settings.ts';

const secureUrl = z
  .url({ protocol: /^https?$/, error: 'expected an address such as https://id.example.com', abort: true })
  .refine((text) => text.startsWith('https:') || isLoopback(new URL(text).hostname), {
    error: 'expected an https address',
  });

export const authVariables = {
  BERTH_PUBLIC_TOKENS: flag
    .default(true)
    .describe('Whether static tokens work from other machines. With `false`, clients there must use OAuth.'),
  BERTH_OPENID_ISSUER: secureUrl.optional().describe("The team's OpenID provider, through which people may sign in."),
  BERTH_OPENID_CLIENT_ID: z.string().optional().describe("Berth's client id at the OpenID provider."),
  BERTH_OPENID_CLIENT_SECRET: z.string().optional().describe('Its secret. Unset: Berth is a public client there.'),
  BERTH_OPENID_DOMAINS: commaList
    .transform((domains) => domains.map((domain) => domain.toLowerCase().replace(/^@/, '')))
    .default([])
    .describe('Email domains whose people become members at their first sign-in. Unset: owners add each one.'),
  BERTH_OPENID_ROLE: choice(['viewer', 'member']).default('viewer').describe('The role that those people get.'),
  BERTH_OAUTH: flag.default(true).describe('Whether clients may connect with OAuth.'),
  BERTH_OAUTH_PRIVATE_HOSTS: hostList.describe(
    'Hosts without a public address that may serve client metadata documents.',
  ),
  BERTH_OAUTH_ISSUER: secureUrl
    .optional()
    .describe('An outside authorization server, in place of the built-in one, exactly as its tokens name it.'),
  BERTH_OAUTH_JWKS_URL: secureUrl.optional().describe("The outside server's signing keys."),
  BERTH_OAUTH_AUDIENCE: z.string().optional().describe('The audience of its tokens. Unset: the public MCP URL.'),
  BERTH_OAUTH_MEMBER_CLAIM: z
    .string()
    .default('email')
    .describe("The claim of its tokens that holds a member's email address or name."),
  BERTH_OAUTH_SCOPES: commaList.default([]).describe('Scopes that its tokens must have, and that clients ask it for.'),
};
