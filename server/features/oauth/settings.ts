import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { hostList, secureUrl } from '../../lib/network/settings.ts';
import { commaList, flag, type SettingsOf } from '../../lib/settings/values.ts';

export const oauthVariables = {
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

export type OauthSettings = Settings & SettingsOf<typeof oauthVariables>;
