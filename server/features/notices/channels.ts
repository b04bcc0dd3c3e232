import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';

export const CHANNEL_TYPES = ['slack', 'ntfy', 'webhook', 'notion'] as const;

export type HttpChannel =
  | { type: 'slack' | 'ntfy'; url: string; token?: string }
  | { type: 'webhook'; url: string; token?: string; signingSecret: string };

export type Channel = HttpChannel | { type: 'notion'; pageId: string; connection: string; title: string };

const NAMES = { slack: 'Slack', ntfy: 'ntfy', webhook: 'a webhook', notion: 'a Notion comment' };
export const SERVER_WEBHOOK = "the server's webhook";

export function nameOf({ type }: Channel): string {
  return NAMES[type];
}

/** The host or the page. The rest of an address is itself a secret. */
export function targetOf(channel: Channel): string {
  return channel.type === 'notion' ? channel.title : new URL(channel.url).host;
}

const purposeOf = (memberId: string): string => `notice-channel:${memberId}`;

/** Where each member wants their notices. */
export class Channels {
  constructor(private readonly deps: { database: Database; vault: Vault }) {}

  /** One that no longer decrypts counts as unset. */
  of(memberId: string): Channel | undefined {
    const sealed = this.deps.database
      .prepare<[string], Buffer>('SELECT sealed FROM notice_channels WHERE member_id = ?')
      .pluck()
      .get(memberId);
    try {
      return sealed && JSON.parse(this.deps.vault.open(purposeOf(memberId), sealed));
    } catch {
      return undefined;
    }
  }

  set(memberId: string, channel: Channel): void {
    const sealed = this.deps.vault.seal(purposeOf(memberId), JSON.stringify(channel));
    this.deps.database.prepare('INSERT OR REPLACE INTO notice_channels VALUES (?, ?)').run(memberId, sealed);
  }

  remove(memberId: string): void {
    this.deps.database.prepare('DELETE FROM notice_channels WHERE member_id = ?').run(memberId);
  }
}
