import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Secret } from '../../../sandbox-image/protocol/masking.ts';
import { Masker } from '../../kernel/masking/masker.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Brokering } from './values.ts';

/**
 * Secrets are limited, because each goes into a command's environment, which the kernel limits, and is searched for in
 * all output.
 */
const MAX_SECRETS = 200;
const MAX_BYTES = 512 * 1024;

export interface StoredSecret {
  name: string;
  /** Absent if it does not decrypt. */
  value?: string;
  /** Absent for a plain variable. Its placeholders are made from `seed`. */
  brokering?: Brokering & { seed: string };
  updatedBy: string;
  updatedAt: number;
}

export type BrokeredSecret = Secret & Required<StoredSecret>['brokering'];

interface Row extends Omit<StoredSecret, 'value' | 'brokering'> {
  brokering: string | null;
  sealed: Buffer | null;
}

interface Snapshot {
  /** By the name in upper case, as are the others. */
  stored: Map<string, StoredSecret>;
  everStored: Set<string>;
  all: Masker;
  byWorkspace: WeakMap<Workspace, Holdings>;
}

interface Holdings {
  plain: Masker;
  brokered: BrokeredSecret[];
}

const keyOf = (name: string): string => name.toUpperCase();
const purposeOf = (name: string): string => `secret:${keyOf(name)}`;

interface Dependencies {
  log: Logger;
  database: Database;
  vault: Vault;
}

/** Secrets and who has them. Every call consults it, so it answers from memory. */
export class SecretStore {
  private snapshot: Snapshot;

  constructor(private readonly deps: Dependencies) {
    this.snapshot = this.load();
  }

  list(): StoredSecret[] {
    return [...this.snapshot.stored.values()];
  }

  get(name: string): StoredSecret {
    const found = this.snapshot.stored.get(keyOf(name));
    if (found) return found;
    throw new BerthError('E_NOT_FOUND', `There is no secret ${name}. \`berth secret list\` shows the names.`);
  }

  find(name: string): StoredSecret | undefined {
    return this.snapshot.stored.get(keyOf(name));
  }

  get wasEverUsed(): boolean {
    return this.snapshot.everStored.size > 0;
  }

  wasEverStored(name: string): boolean {
    return this.snapshot.everStored.has(keyOf(name));
  }

  get all(): Masker {
    return this.snapshot.all;
  }

  /** The secrets whose values the workspace holds. No others are masked there, since that would confirm a guess. */
  of(workspace: Workspace): Masker {
    return this.holdingsOf(workspace).plain;
  }

  brokeredIn(workspace: Workspace): BrokeredSecret[] {
    return this.holdingsOf(workspace).brokered;
  }

  namesIn(workspace: Workspace): string[] {
    return [...this.of(workspace).secrets, ...this.brokeredIn(workspace)].map(({ name }) => name);
  }

  /** Names in the workspace's settings that have no value. */
  missingFrom({ definition }: Workspace): string[] {
    return definition.settings.secrets.filter((name) => this.snapshot.stored.get(keyOf(name))?.value === undefined);
  }

  isConfiguredFor({ definition }: Workspace, name: string): boolean {
    return definition.settings.secrets.map(keyOf).includes(keyOf(name));
  }

  givenTo({ id }: Workspace): string[] {
    const statement = this.deps.database.prepare('SELECT name FROM secret_grants WHERE workspace_id = ?');
    return statement.pluck().all(id) as string[];
  }

  /** Null makes it a plain variable. */
  set({ name, value }: Secret, brokering: Brokering | null, updatedBy: string): void {
    if (brokering && !/^[ -~]+$/.test(value)) {
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        'A brokered secret goes into a header, so it must be one line of ASCII. Nothing was stored.',
      );
    }
    const existing = this.snapshot.stored.get(keyOf(name))?.name;
    // Names are matched in any letter case, so a second spelling would take over the first one's workspaces.
    if (existing !== undefined && existing !== name) {
      throw new BerthError(
        'E_CONFLICT',
        `${name} differs from the secret ${existing} only in letter case, so nothing was stored. Write ${existing} to replace its value, or choose another name.`,
      );
    }
    const others = this.list().filter((each) => keyOf(each.name) !== keyOf(name));
    const bytes = others.reduce((sum, each) => sum + Buffer.byteLength(each.value ?? ''), Buffer.byteLength(value));
    if (others.length >= MAX_SECRETS || bytes > MAX_BYTES) {
      throw new BerthError(
        'E_TOO_LARGE',
        `Berth holds at most ${MAX_SECRETS} secrets, of ${MAX_BYTES / 1024} KB in all. Remove one first.`,
      );
    }
    const seed = this.find(name)?.brokering?.seed ?? randomBytes(16).toString('hex');
    this.change(
      `INSERT INTO secrets VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET name = excluded.name,
         sealed = excluded.sealed, updated_by = excluded.updated_by, updated_at = excluded.updated_at,
         brokering = excluded.brokering`,
      [
        name,
        this.deps.vault.seal(purposeOf(name), value),
        updatedBy,
        Date.now(),
        brokering && JSON.stringify({ ...brokering, seed }),
      ],
    );
  }

  remove(name: string): void {
    this.deps.database.transaction(() => {
      this.deps.database.prepare('DELETE FROM secret_grants WHERE name = ?').run(name);
      this.change('UPDATE secrets SET sealed = NULL, brokering = NULL WHERE name = ?', [name]);
    })();
  }

  give(name: string, { id }: Workspace): void {
    this.change('INSERT OR IGNORE INTO secret_grants VALUES (?, ?)', [this.get(name).name, id]);
  }

  take(name: string, { id }: Workspace): void {
    this.change('DELETE FROM secret_grants WHERE name = ? AND workspace_id = ?', [name, id]);
  }

  purge(workspaceId: string): void {
    this.deps.database.prepare('DELETE FROM secret_grants WHERE workspace_id = ?').run(workspaceId);
  }

  private holdingsOf(workspace: Workspace): Holdings {
    const { byWorkspace, all } = this.snapshot;
    let holdings = byWorkspace.get(workspace);
    if (!holdings) {
      const keys = new Set([...workspace.definition.settings.secrets, ...this.givenTo(workspace)].map(keyOf));
      // A template's build gets no value, since all who use the template can read what it leaves.
      const { spare } = workspace.definition;
      holdings = {
        plain: all.only(({ name }) => !spare && keys.has(keyOf(name)) && !this.find(name)?.brokering),
        brokered: this.list().flatMap(({ name, value, brokering }) =>
          keys.has(keyOf(name)) && value && brokering ? { name, value, ...brokering } : [],
        ),
      };
      byWorkspace.set(workspace, holdings);
    }
    return holdings;
  }

  private change(sql: string, values: unknown[]): void {
    this.deps.database.prepare(sql).run(values);
    this.snapshot = this.load();
  }

  private load(): Snapshot {
    const rows = this.deps.database
      .prepare<[], Row>(
        'SELECT name, sealed, brokering, updated_by updatedBy, updated_at updatedAt FROM secrets ORDER BY name',
      )
      .all();
    const stored = rows.flatMap(({ sealed, brokering, ...row }): StoredSecret | never[] =>
      sealed
        ? { ...row, value: this.open(row.name, sealed), brokering: JSON.parse(brokering ?? 'null') ?? undefined }
        : [],
    );
    return {
      stored: new Map(stored.map((each) => [keyOf(each.name), each])),
      everStored: new Set(rows.map(({ name }) => keyOf(name))),
      all: new Masker(stored.flatMap(({ name, value }) => (value === undefined ? [] : { name, value }))),
      byWorkspace: new WeakMap(),
    };
  }

  private open(name: string, sealed: Buffer): string | undefined {
    try {
      return this.deps.vault.open(purposeOf(name), sealed);
    } catch {
      this.deps.log.warn({ name }, 'A secret does not decrypt with secret.key. Restore that file, or set it again');
      return undefined;
    }
  }
}
