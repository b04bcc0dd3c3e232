import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { secureUrl } from '../../lib/network/settings.ts';
import { choice, commaList, type SettingsOf } from '../../lib/settings/values.ts';

export const membersVariables = {
  BERTH_OPENID_ISSUER: secureUrl.optional().describe("The team's OpenID provider, through which people may sign in."),
  BERTH_OPENID_CLIENT_ID: z.string().optional().describe("Berth's client id at the OpenID provider."),
  BERTH_OPENID_CLIENT_SECRET: z.string().optional().describe('Its secret. Unset: Berth is a public client there.'),
  BERTH_OPENID_DOMAINS: commaList
    .transform((domains) => domains.map((domain) => domain.toLowerCase().replace(/^@/, '')))
    .default([])
    .describe('Email domains whose people become members at their first sign-in. Unset: owners add each one.'),
  BERTH_OPENID_ROLE: choice(['viewer', 'member']).default('viewer').describe('The role that those people get.'),
};

export type MembersSettings = Settings & SettingsOf<typeof membersVariables>;
