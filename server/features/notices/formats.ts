import { createHmac, randomBytes } from 'node:crypto';
import type { HttpChannel } from './channels.ts';
import type { Queued } from './queue.ts';

export interface HttpMessage {
  headers: Record<string, string>;
  body: string;
}

const SECRET_PREFIX = 'whsec_';
const ZERO_WIDTH_SPACE = '\u200b';

export function newSigningSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

export function linkLabel({ kind }: Queued): string {
  return kind === 'approval' ? 'Review it in Berth' : 'Open it in Berth';
}

export function formatFor(channel: HttpChannel, notice: Queued): HttpMessage {
  const { headers, body } =
    channel.type === 'webhook'
      ? forWebhook(notice, channel.signingSecret)
      : (channel.type === 'ntfy' ? forNtfy : forSlack)(notice);
  return { headers: { ...headers, ...(channel.token && { authorization: `Bearer ${channel.token}` }) }, body };
}

/** Angle brackets would make links and mentions, and backticks end the code block. Mattermost and Discord ping on a bare word. */
function inert(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('`', 'ˋ')
    .replace(/@(?=channel|here|everyone|all\b)/gi, `@${ZERO_WIDTH_SPACE}`);
}

function forSlack(notice: Queued): HttpMessage {
  const { title, detail, link } = notice;
  const lines = [inert(title), detail && `\`\`\`${inert(detail)}\`\`\``, link && `<${link}|${linkLabel(notice)}>`];
  return {
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ text: lines.filter(Boolean).join('\n'), unfurl_links: false, unfurl_media: false }),
  };
}

function forNtfy({ kind, title, detail, link }: Queued): HttpMessage {
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    title: kind === 'approval' ? 'Berth: approval needed' : 'Berth',
    priority: kind === 'approval' ? 'high' : 'default',
    ...(link && { click: link }),
  };
  return { headers, body: detail ? `${title}\n\n${detail}` : title };
}

/** Signed as the Standard Webhooks specification says, so that its libraries verify it. */
function forWebhook({ id, kind, createdAt, title, detail, link, workspace }: Queued, secret: string): HttpMessage {
  const data = { title, detail, link, workspace };
  const body = JSON.stringify({ type: `notice.${kind}`, timestamp: new Date(createdAt).toISOString(), data });
  const seconds = Math.floor(Date.now() / 1000);
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(seconds),
    'webhook-signature': `v1,${signature}`,
  };
  return { headers, body };
}
