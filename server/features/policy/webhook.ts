import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { PolicySettings } from './settings.ts';

export interface Announcement {
  kind: 'approval' | 'notice';
  title: string;
  /** Comes from an agent, with secrets masked. */
  detail: string;
  link?: string;
}

/** The limit is for each kind, so that a flood of notices cannot crowd out an approval. */
const MAX_PER_MINUTE = 30;
const RETRY_DELAYS_MS = [1000, 5000, 30_000];
const TIMEOUT_MS = 10_000;
/** Well inside the 4,096 bytes beyond which ntfy makes a message an attachment. */
const LONGEST_DETAIL = 700;

/** Notifies people through Slack or ntfy. No call waits for it, or fails because of it. */
export class Webhook {
  private readonly closing = new AbortController();
  private readonly sentAt = { approval: [] as number[], notice: [] as number[] };
  private skipped = 0;

  constructor(
    private readonly settings: PolicySettings,
    private readonly log: Logger,
  ) {}

  announce(announcement: Announcement): void {
    const url = this.settings.BERTH_WEBHOOK_URL;
    if (!url) return;
    const recent = this.sentAt[announcement.kind].filter((time) => time > Date.now() - 60_000);
    if (recent.length >= MAX_PER_MINUTE) {
      this.skipped++;
      return;
    }
    this.sentAt[announcement.kind] = [...recent, Date.now()];
    const { detail, title } = announcement;
    const shown = {
      ...announcement,
      title: this.skipped > 0 ? `${title} (${this.skipped} earlier messages were skipped)` : title,
      detail: detail.length > LONGEST_DETAIL ? `${detail.slice(0, LONGEST_DETAIL)}… (cut)` : detail,
    };
    this.skipped = 0;
    const format = this.settings.BERTH_WEBHOOK_FORMAT ?? (new URL(url).hostname.includes('ntfy') ? 'ntfy' : 'slack');
    this.deliver(url, format === 'ntfy' ? forNtfy(shown) : forSlack(shown)).catch((error: Error) => {
      // The address is itself a secret, so it stays out of the log.
      if (!this.closing.signal.aborted) this.log.warn(`BERTH_WEBHOOK_URL did not take a message: ${error.message}`);
    });
  }

  close(): void {
    this.closing.abort();
  }

  private async deliver(url: string, { headers, body }: Message): Promise<void> {
    const token = this.settings.BERTH_WEBHOOK_TOKEN;
    for (let tries = 0; ; tries++) {
      const response = await fetch(url, {
        method: 'POST',
        headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      }).catch(() => undefined);
      await response?.body?.cancel();
      if (response?.ok) return;
      const mayPass = !response || response.status === 429 || response.status >= 500;
      const wait = RETRY_DELAYS_MS[tries];
      if (!mayPass || wait === undefined) throw new Error(response ? `status ${response.status}` : 'no answer');
      await delay(wait, undefined, { signal: this.closing.signal });
    }
  }
}

interface Message {
  headers: Record<string, string>;
  body: string;
}

function forSlack({ title, detail, link }: Announcement): Message {
  // Angle brackets and backticks are replaced, because they would make links and mentions, or end the code block.
  const plain = (text: string): string =>
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('`', 'ˋ');
  const lines = [plain(title), `\`\`\`${plain(detail)}\`\`\``, ...(link ? [`<${link}|Review it in Berth>`] : [])];
  return {
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ text: lines.join('\n'), unfurl_links: false, unfurl_media: false }),
  };
}

function forNtfy({ kind, title, detail, link }: Announcement): Message {
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    title: kind === 'approval' ? 'Berth: approval needed' : 'Berth',
    priority: kind === 'approval' ? 'high' : 'default',
    ...(link && { click: link }),
  };
  return { headers, body: `${title}\n\n${detail}` };
}
