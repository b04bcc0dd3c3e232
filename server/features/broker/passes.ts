import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import { hasRole } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

export const PASS_PATTERN = /berth-pass-([0-9a-f]{1,400})-[0-9a-f]{32}/;

interface Dependencies {
  keyValues: KeyValueStore;
  members: Members;
  guard: Guard;
}

/** A pass is a signed name. It is not stored, and the guard decides at each use what its holder may do. */
export class Passes {
  private key: string | undefined;

  constructor(private readonly deps: Dependencies) {}

  issue(workspace: Workspace, { member, caller }: Actor): string {
    return this.sign(workspace, Buffer.from(caller ? `a${caller.id}` : `p${member.id}`).toString('hex'));
  }

  holderOf(workspace: Workspace, pass: string): Actor | undefined {
    const { guard, members } = this.deps;
    const [whole, subject] = PASS_PATTERN.exec(pass) ?? [];
    if (!whole || !subject || !timingSafeEqual(Buffer.from(whole), Buffer.from(this.sign(workspace, subject))))
      return undefined;
    const name = Buffer.from(subject, 'hex').toString();
    if (name.startsWith('a')) {
      const caller = guard.onBehalfOf(name.slice(1), workspace.id, { changes: true })?.caller;
      return caller && { member: caller.member, caller };
    }
    const member = members.byId(name.slice(1));
    return member && hasRole(member, 'member') && guard.isVisibleTo(member, workspace) ? { member } : undefined;
  }

  private sign({ id }: Workspace, subject: string): string {
    this.key ??= this.deps.keyValues.getOrCreate('broker.passes', () => randomBytes(32).toString('hex'));
    const signature = createHmac('sha256', this.key).update(`${id} ${subject}`).digest('hex').slice(0, 32);
    return `berth-pass-${subject}-${signature}`;
  }
}
