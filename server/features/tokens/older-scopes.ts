import type { AuditLog } from '../../kernel/audit/log.ts';
import { entriesNewestFirst } from '../../kernel/audit/read.ts';
import type { Scope } from '../../kernel/identity/caller.ts';
import { OPERATOR } from '../../kernel/identity/credentials.ts';
import type { TokenRecord, Tokens } from '../../kernel/identity/tokens.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';

interface Dependencies {
  audit: AuditLog;
  tokens: Tokens;
  workspaces: Workspaces;
}

/**
 * A scope from before database version 11 holds names alone. Each name is tied to the workspace that had it when the
 * scope was set. Where that is unknown it is tied to none, and reaches only what the token's member makes.
 */
export function bindOlderScopes({ audit, tokens, workspaces }: Dependencies): void {
  const unbound = tokens.all().filter((token) => token.workspaceIds === null);
  if (unbound.length === 0) return;
  const records = workspaces.records.inState('ready', 'deleted');
  const namesIn = ({ scope }: TokenRecord): string[] => (JSON.parse(scope) as Scope).workspaces ?? [];

  // The log is read only where it can matter: a workspace is younger than a token that names it.
  const doubts = unbound.flatMap((token) =>
    records.filter(
      ({ name, createdAt, creatorId }) =>
        namesIn(token).includes(name) && createdAt > token.createdAt && creatorId !== token.memberId,
    ),
  );
  const changes = scopeChangesSince(audit.folder, Math.min(...doubts.map(({ createdAt }) => createdAt)));

  for (const token of unbound) {
    // A name means this token only from its own member or the command line, since others can have a token of that name.
    const keys = [token.id, ...[token.memberName, OPERATOR.name].map((who) => `${who} ${token.name.toLowerCase()}`)];
    const setAt = Math.max(token.createdAt, ...keys.map((key) => changes.get(key) ?? 0));
    const ids = namesIn(token).flatMap((name) => {
      const then = records.find(
        (record) => record.name === name && record.createdAt <= setAt && (record.deletedAt ?? Infinity) >= setAt,
      );
      const id = then?.id ?? workspaces.byId(name)?.id;
      return id ? [[name, id]] : [];
    });
    tokens.bind(token.id, Object.fromEntries(ids));
  }
}

/** When each token's scope was last replaced, by its id, or by who asked and the name that they gave. */
function scopeChangesSince(folder: string, since: number): Map<string, number> {
  const changes = new Map<string, number>();
  for (const { member, detail, outcome, input, time } of entriesNewestFirst(folder)) {
    if (Date.parse(time) < since) break;
    if (detail !== 'PATCH /api/tokens/:id' || outcome !== 'ok') continue;
    const { id, scope } = input as { id: string; scope?: object };
    const given = id.trim().toLowerCase();
    const key = /^(tok|grant)_/.test(given) ? given : `${member} ${given}`;
    if (scope && !changes.has(key)) changes.set(key, Date.parse(time));
  }
  return changes;
}
