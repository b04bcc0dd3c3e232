import type { AuditEvent } from './entry.ts';

/** One member's refusals can take this share of the log at once. */
const BURST_SHARE = 1 / 32;
/** They regain this many bytes for each byte of other entries. Time gives none back, so alone they evict nothing more. */
const REFILL_RATE = 1 / 4;

interface Account {
  who: Pick<AuditEvent, 'member' | 'workspace'>;
  /** The value of `earned` at which its whole share is back. */
  fullAt: number;
  omitted: number;
  reported: number;
}

export function isRefusal({ outcome }: AuditEvent): boolean {
  return outcome?.startsWith('E_') === true;
}

/** Rations the log's room for refusals, by member. Those with no member go by workspace, and strangers count as one. */
export class Refusals {
  private readonly accounts = new Map<string, Account>();
  private earned = 0;

  /** `write` returns the entry's size. */
  constructor(
    private readonly keepBytes: number,
    private readonly write: (event: AuditEvent) => number,
  ) {}

  credit(bytes: number): void {
    this.earned += bytes * REFILL_RATE;
  }

  record(event: AuditEvent): void {
    const account = this.accountFor(event);
    if (account.fullAt - this.earned < this.keepBytes * BURST_SHARE) {
      this.report(account);
      this.charge(account, event);
    } else if (Number.isInteger(Math.log10(++account.omitted))) {
      // The count is logged at 1, 10, 100 and so on, so that a flood shows while it lasts and takes almost no room.
      this.report(account);
    }
  }

  reportAll(): void {
    for (const account of this.accounts.values()) this.report(account);
  }

  private report(account: Account): void {
    const count = account.omitted - account.reported;
    if (count === 0) return;
    account.reported = account.omitted;
    const detail = 'Refusals past their share of the log were counted, and not logged.';
    this.charge(account, { event: 'log.omitted', ...account.who, input: { count }, detail });
  }

  private charge(account: Account, event: AuditEvent): void {
    account.fullAt = Math.max(account.fullAt, this.earned) + this.write(event);
  }

  private accountFor({ member, workspace }: AuditEvent): Account {
    const who = member ? { member } : { workspace };
    const key = JSON.stringify(who);
    const account = this.accounts.get(key) ?? { who, fullAt: 0, omitted: 0, reported: 0 };
    this.accounts.set(key, account);
    return account;
  }
}
