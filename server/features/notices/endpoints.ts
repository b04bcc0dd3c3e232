import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { NOTICE_KINDS } from '../../kernel/notice.ts';
import type { NotionComments } from '../notion/public.ts';
import { CHANNEL_TYPES, type Channel, type Channels, targetOf } from './channels.ts';
import type { Courier } from './courier.ts';
import { newSigningSecret } from './formats.ts';
import type { Notices } from './notices.ts';
import { type Queue, type Queued, STATUSES } from './queue.ts';
import type { Sender } from './sender.ts';
import type { NoticesSettings } from './settings.ts';

const LISTED = 50;

const whose = { member: z.string().optional().describe("For an owner: another member's name.") };
const channelInput = {
  type: z.enum(CHANNEL_TYPES),
  address: z.string().trim().min(1).max(2000).describe("A URL, or for `notion` a page's link or id."),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]{1,500}$/, { error: 'expected a token without spaces' })
    .optional()
    .describe('Sent as a bearer token.'),
  connection: z.string().optional().describe('For `notion`, if the member has several.'),
};

const settingView = z.object({
  member: z.string(),
  channel: z.object({ type: z.enum(CHANNEL_TYPES), target: z.string().describe('The host or the page.') }).nullable(),
  hasFallback: z.boolean().describe('Whether the server has a webhook.'),
});
export type SettingView = z.output<typeof settingView>;

const noticeView = z.object({
  id: z.string(),
  kind: z.enum(NOTICE_KINDS),
  createdAt: z.string(),
  title: z.string(),
  detail: z.string().optional(),
  workspace: z.string().optional(),
  status: z.enum(STATUSES),
  sentTo: z.string().nullable(),
  problem: z.string().nullable().describe('Why the latest failed attempt failed.'),
});

function viewOf(notice: Queued): z.output<typeof noticeView> {
  return { ...notice, createdAt: new Date(notice.createdAt).toISOString() };
}

function readUrl(address: string): URL {
  const url = URL.parse(address);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    'The address has to be a whole https:// URL, with no user name or password.',
  );
}

interface Dependencies {
  settings: NoticesSettings;
  members: Members;
  notionComments: NotionComments;
}

interface Parts {
  channels: Channels;
  queue: Queue;
  sender: Sender;
  courier: Courier;
  notices: Notices;
}

/** No endpoint gives back a channel's address or token. */
export const noticeEndpoints = defineEndpoints(
  ({ settings, members, notionComments }: Dependencies, { channels, queue, sender, courier, notices }: Parts) => {
    function holder(asker: Member, named: string | undefined): Member {
      if (!named || members.find(named)?.id === asker.id) return asker;
      if (asker.role === 'owner') return members.get(named);
      throw new BerthError('E_DENIED', "Only an owner may manage another member's notices.");
    }

    function settingOf({ id, name }: Member): SettingView {
      const channel = channels.of(id);
      return {
        member: name,
        channel: channel ? { type: channel.type, target: targetOf(channel) } : null,
        hasFallback: settings.BERTH_WEBHOOK_URL !== undefined,
      };
    }

    async function checked(member: Member, input: z.output<z.ZodObject<typeof channelInput>>): Promise<Channel> {
      const { type, address, token, connection } = input;
      if (type === 'notion') return { type, ...(await notionComments.findPage(member, address, connection)) };
      const url = readUrl(address);
      await sender.requireAllowed(url);
      if (type === 'webhook') return { type, url: url.href, token, signingSecret: newSigningSecret() };
      return { type, url: url.href, token };
    }

    /** What waits for the old channel goes to the new one at once. */
    function changed(member: Member): SettingView {
      queue.retry(member.id);
      courier.wake();
      return settingOf(member);
    }

    return [
      endpoint({
        method: 'GET',
        path: '/api/notices',
        access: 'viewer',
        summary: 'Where your notices go, and the latest of them, newest first',
        input: whose,
        output: settingView.extend({ notices: z.array(noticeView) }),
        maskedFields: ['notices'],
        handle(input, context) {
          const member = holder(context.member, input.member);
          return { ...settingOf(member), notices: queue.latest(member.id, LISTED).map(viewOf) };
        },
      }),
      endpoint({
        method: 'PUT',
        path: '/api/notices/channel',
        access: 'member',
        summary: "Chooses where your notices go. A webhook's signing secret is given once, in the reply",
        input: { ...channelInput, ...whose },
        output: settingView.extend({ signingSecret: z.string().optional() }),
        maskedFields: [],
        async handle(input, { member: asker, auditAs }) {
          auditAs({ type: input.type, member: input.member, host: URL.parse(input.address)?.host });
          const member = holder(asker, input.member);
          const channel = await checked(member, input);
          channels.set(member.id, channel);
          return { ...changed(member), signingSecret: channel.type === 'webhook' ? channel.signingSecret : undefined };
        },
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/notices/channel',
        access: 'viewer',
        summary: "Removes your channel. Your notices then go to the server's webhook, if it has one",
        input: whose,
        output: settingView,
        maskedFields: [],
        handle(input, context) {
          const member = holder(context.member, input.member);
          channels.remove(member.id);
          return changed(member);
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/notices/test',
        access: 'member',
        summary: 'Sends you a notice, and says whether it arrived',
        input: whose,
        output: noticeView,
        async handle(input, context) {
          const { id, name } = holder(context.member, input.member);
          return viewOf(await notices.send({ kind: 'test', title: `Berth's notices for ${name} arrive here` }, id));
        },
      }),
    ];
  },
);
