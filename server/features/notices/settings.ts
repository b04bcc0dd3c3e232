import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { hostList } from '../../lib/network/settings.ts';
import { choice, type SettingsOf } from '../../lib/settings/values.ts';

export const noticesVariables = {
  BERTH_WEBHOOK_URL: z
    .url({ protocol: /^https?$/, error: 'expected the address of a Slack webhook or an ntfy topic' })
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), { error: 'expected no user name; use BERTH_WEBHOOK_TOKEN' })
    .optional()
    .describe("Gets calls in the policy's `notify` tier, and the notices that reach no member's own channel."),
  BERTH_WEBHOOK_FORMAT: choice(['slack', 'ntfy'])
    .optional()
    .describe('`slack` or `ntfy`. Unset: `ntfy` if the hostname holds that word, else `slack`.'),
  BERTH_WEBHOOK_TOKEN: z.string().optional().describe('Sent to the webhook as a bearer token.'),
  BERTH_NOTICE_PRIVATE_HOSTS: hostList.describe(
    "Hosts that a member's channel may name though they have a private address, or no HTTPS.",
  ),
};

export type NoticesSettings = Settings & SettingsOf<typeof noticesVariables>;
