import type { Addresses } from '../../kernel/addresses.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import { hashSecret, newSecret } from '../../lib/ids.ts';
import { DAY_MS } from '../../lib/time.ts';

const LIFETIME_MS = 7 * DAY_MS;
/** The expiry of a link that was used. It is kept, so that its member can be told so. */
const USED = 0;

/** One-time invitation links, with which a member sets a first or a forgotten password. Each member has one at most. */
export class Invitations {
  constructor(
    private readonly database: Database,
    private readonly addresses: Addresses,
  ) {}

  create(member: Member): { url: string; expiresAt: string } {
    const secret = newSecret('inv');
    const expiresAt = Date.now() + LIFETIME_MS;
    this.database
      .prepare('INSERT OR REPLACE INTO invitations VALUES (?, ?, ?)')
      .run(member.id, hashSecret(secret), expiresAt);
    return { url: `${this.addresses.publicUrl}/invite/${secret}`, expiresAt: new Date(expiresAt).toISOString() };
  }

  invitee(secret: string): Member | undefined {
    return this.database
      .prepare<[Buffer, number], Member>(
        'SELECT id, name, role FROM invitations JOIN members ON id = member_id WHERE hash = ? AND expires_at > ?',
      )
      .get(hashSecret(secret), Date.now());
  }

  /** Uses up the invitation and returns its member. Of several callers, only the first succeeds. */
  redeem(secret: string): Member | undefined {
    const member = this.invitee(secret);
    if (member) this.database.prepare('UPDATE invitations SET expires_at = ? WHERE member_id = ?').run(USED, member.id);
    return member;
  }

  usedBy(secret: string): Member | undefined {
    return this.database
      .prepare<[Buffer, number], Member>(
        'SELECT id, name, role FROM invitations JOIN members ON id = member_id WHERE hash = ? AND expires_at = ?',
      )
      .get(hashSecret(secret), USED);
  }

  withdraw(member: Member): void {
    this.database.prepare('DELETE FROM invitations WHERE member_id = ? AND expires_at != ?').run(member.id, USED);
  }
}
