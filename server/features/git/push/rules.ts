import { z } from 'zod';
import type { Database } from '../../../kernel/store/database.ts';

export const EVERY_WORKSPACE = '*';

export const PUSH_TIERS = ['allow', 'ask', 'deny'] as const;
export type PushTier = (typeof PUSH_TIERS)[number];
const tier = z.enum(PUSH_TIERS);

export const pushRules = z.object({
  own_branches: tier.describe('New branches, those that the workspace pushed first, and the one it was created on.'),
  other_branches: tier.describe('Any other branch, the default branch among them.'),
  tags: tier.describe('Tags, and every other ref that is no branch.'),
  deletions: tier.describe('Deleting a ref. The rule for that ref applies too.'),
  push_options: tier.describe('`git push -o`, with which some forges merge or skip checks.'),
});
export type PushRules = z.output<typeof pushRules>;
export type RuleName = keyof PushRules;

const DEFAULT_RULES: PushRules = {
  own_branches: 'allow',
  other_branches: 'deny',
  tags: 'deny',
  deletions: 'deny',
  push_options: 'deny',
};

/** What owners have changed, for the server and for single workspaces. */
export class RuleStore {
  constructor(private readonly database: Database) {}

  inForce(workspaceId: string): PushRules {
    return { ...DEFAULT_RULES, ...this.edited(EVERY_WORKSPACE), ...this.edited(workspaceId) };
  }

  edited(workspaceId: string): Partial<PushRules> {
    const select = this.database.prepare<[string], string>('SELECT rules FROM git_push_rules WHERE workspace_id = ?');
    return JSON.parse(select.pluck().get(workspaceId) ?? '{}');
  }

  /** Null takes an edit back. */
  change(workspaceId: string, changes: Partial<Record<RuleName, PushTier | null>>): void {
    const entries = Object.entries({ ...this.edited(workspaceId), ...changes }).filter(([, value]) => value);
    if (entries.length === 0) this.forget(workspaceId);
    else {
      const rules = JSON.stringify(Object.fromEntries(entries));
      this.database.prepare('INSERT OR REPLACE INTO git_push_rules VALUES (?, ?)').run(workspaceId, rules);
    }
  }

  forget(workspaceId: string): void {
    this.database.prepare('DELETE FROM git_push_rules WHERE workspace_id = ?').run(workspaceId);
  }
}
