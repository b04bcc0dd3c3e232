import type { Logger } from 'pino';
import type { Database, Statement } from './store/database.ts';
import type { Vault } from './store/vault.ts';

/** What is stored of each type of event. A part adds the types that it stores to this interface. */
// biome-ignore lint/suspicious/noEmptyInterface: Other files add to it.
export interface StoredEventMap {}
type EventType = keyof StoredEventMap;

/** For each workspace and type. The oldest go first. */
const KEPT = 1000;
/** Events are written in batches, so that no call waits for the disk. A crash loses those of this last while. */
const FLUSH_MS = 100;

interface Change {
  workspaceId: string;
  type: string;
  key: string;
  /** Absent: the event is removed. */
  json?: string;
}

/**
 * The lasting part of the event stream: the latest events of each workspace, by type. An event with the key of an
 * earlier one replaces it. They are encrypted, because they quote commands and results.
 */
export class EventLog {
  private readonly pending = new Map<string, Change>();
  private readonly insert: Statement<[string, string, string, Buffer]>;
  private readonly delete: Statement<[string, string, string]>;
  private readonly prune: Statement<[{ workspaceId: string; type: string }]>;
  /** Work that ends after its workspace was purged leaves nothing behind. */
  private readonly forgotten = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private isFailing = false;

  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly log: Logger,
  ) {
    this.insert = database.prepare('INSERT OR REPLACE INTO events (workspace_id, type, key, data) VALUES (?, ?, ?, ?)');
    this.delete = database.prepare('DELETE FROM events WHERE workspace_id = ? AND type = ? AND key = ?');
    this.prune = database.prepare(`
      DELETE FROM events WHERE workspace_id = @workspaceId AND type = @type AND seq <= (
        SELECT seq FROM events WHERE workspace_id = @workspaceId AND type = @type ORDER BY seq DESC LIMIT 1 OFFSET ${KEPT})`);
  }

  put<Type extends EventType>(workspaceId: string, type: Type, key: string, event: StoredEventMap[Type]): void {
    this.queue({ workspaceId, type, key, json: JSON.stringify(event) });
  }

  remove(workspaceId: string, type: EventType, key: string): void {
    this.queue({ workspaceId, type, key });
  }

  /** The latest change is last. What no longer decrypts is left out. */
  read<Type extends EventType>(workspaceId: string, type: Type): StoredEventMap[Type][] {
    this.flush();
    return this.database
      .prepare<[string, string], Buffer>('SELECT data FROM events WHERE workspace_id = ? AND type = ? ORDER BY seq')
      .pluck()
      .all(workspaceId, type)
      .flatMap((sealed) => {
        try {
          return [JSON.parse(this.vault.open(purposeOf(workspaceId, type), sealed))];
        } catch {
          return [];
        }
      });
  }

  /** The ids of the workspaces that have an event with this key. */
  workspacesWith(key: string): string[] {
    const stored = this.database
      .prepare<[string], string>('SELECT workspace_id FROM events WHERE key = ?')
      .pluck()
      .all(key);
    const waiting = [...this.pending.values()].filter((change) => change.key === key);
    return [...new Set([...stored, ...waiting.map(({ workspaceId }) => workspaceId)])];
  }

  forget(workspaceId: string): void {
    this.flush();
    this.forgotten.add(workspaceId);
    this.database.prepare('DELETE FROM events WHERE workspace_id = ?').run(workspaceId);
  }

  /** Writes what waits. It never throws: on a full disk the events are lost, and the work goes on. */
  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const changes = [...this.pending.values()];
    this.pending.clear();
    if (changes.length === 0 || !this.database.open) return;
    try {
      this.write(changes);
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.log.warn({ err: error }, 'Activity is not being stored');
      this.isFailing = true;
    }
  }

  private queue(change: Change): void {
    if (this.forgotten.has(change.workspaceId)) return;
    const place = `${purposeOf(change.workspaceId, change.type)}:${change.key}`;
    this.pending.delete(place);
    this.pending.set(place, change);
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  private write(changes: Change[]): void {
    const { database, vault } = this;
    database.transaction(() => {
      const grown = new Map<string, Change>();
      for (const change of changes) {
        const { workspaceId, type, key, json } = change;
        const purpose = purposeOf(workspaceId, type);
        if (json === undefined) this.delete.run(workspaceId, type, key);
        else this.insert.run(workspaceId, type, key, vault.seal(purpose, json));
        grown.set(purpose, change);
      }
      for (const { workspaceId, type } of grown.values()) this.prune.run({ workspaceId, type });
    })();
  }
}

function purposeOf(workspaceId: string, type: string): string {
  return `event:${workspaceId}:${type}`;
}
