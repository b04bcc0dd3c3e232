import { setImmediate } from 'node:timers/promises';
import type Sqlite from 'better-sqlite3';
import { usedBytes } from './database.ts';
import type { Objects } from './objects.ts';

const BATCH = 200;
const ROWS_AT_ONCE = 5000;
/** What a row and its index entry take beside the data. */
const ROW_BYTES = 100;

interface Node {
  rowid: number;
  bytes: number;
  /** The last tally that counted it. */
  tally?: Tally;
  children?: Node[];
}

/** The room that a growing set of trees takes. Content that they share is counted once. */
export class Tally {
  bytes = 0;

  constructor(
    private readonly pages: Map<string, Node>,
    private readonly scale: number,
  ) {}

  /** Adds trees, unless that takes the total over `ceiling`. Says whether it did. */
  add(roots: string[], ceiling = Number.POSITIVE_INFINITY): boolean {
    const added: Node[] = [];
    let bytes = 0;
    const count = (node: Node | undefined): void => {
      if (!node || node.tally === this) return;
      node.tally = this;
      bytes += node.bytes * this.scale;
      added.push(node);
    };
    for (const root of roots) count(this.pages.get(root));
    for (const node of added) node.children?.forEach(count);
    const fits = bytes === 0 || this.bytes + bytes <= ceiling;
    if (fits) this.bytes += bytes;
    else for (const node of added) node.tally = undefined;
    return fits;
  }
}

/** A store's objects in memory, with their sizes and references. Nothing else may use the store meanwhile. */
export class ObjectGraph {
  private readonly nodes = { pages: new Map<string, Node>(), chunks: new Map<string, Node>() };
  /** Spreads SQLite's own overhead over the objects, so that they add up to the file. */
  private scale = 1;

  constructor(private readonly database: Sqlite.Database) {}

  /** Like all slow work here, it yields to other stores. */
  async load(objects: Objects, roots: string[]): Promise<void> {
    const total = (await this.loadTable('pages')) + (await this.loadTable('chunks'));
    this.scale = usedBytes(this.database) / Math.max(total, 1);
    const reached = new Set(roots);
    let visited = 0;
    for (const hash of reached) {
      const children: Node[] = [];
      for (const entry of objects.page(hash)) {
        if (entry.type !== 'file' && entry.type !== 'folder') continue;
        for (const part of entry.parts) {
          if (entry.type === 'folder') reached.add(part);
          children.push(this.nodes[entry.type === 'file' ? 'chunks' : 'pages'].get(part) as Node);
        }
      }
      (this.nodes.pages.get(hash) as Node).children = children;
      if (++visited % BATCH === 0) await setImmediate();
    }
  }

  /** Starting a tally ends the one before it. */
  tally(): Tally {
    return new Tally(this.nodes.pages, this.scale);
  }

  /**
   * Deletes the objects that none of `roots` refers to. The newest go first: a page is newer than all it refers to, so
   * a crash here leaves no page with a dangling reference.
   */
  async sweep(roots: string[]): Promise<void> {
    const used = this.tally();
    used.add(roots);
    for (const table of ['pages', 'chunks'] as const) {
      const unused = [...this.nodes[table].values()].flatMap(({ tally, rowid }) => (tally === used ? [] : rowid));
      unused.reverse();
      const remove = this.database.prepare(`DELETE FROM ${table} WHERE rowid IN (SELECT value FROM json_each(?))`);
      for (let start = 0; start < unused.length; start += BATCH) {
        remove.run(JSON.stringify(unused.slice(start, start + BATCH)));
        await setImmediate();
      }
    }
    while ((this.database.pragma('freelist_count', { simple: true }) as number) > 0) {
      this.database.exec('PRAGMA incremental_vacuum(2048)');
      await setImmediate();
    }
    this.database.pragma('wal_checkpoint(PASSIVE)');
  }

  /** Oldest first. Returns the bytes of all its objects. */
  private async loadTable(table: 'pages' | 'chunks'): Promise<number> {
    const select = this.database
      .prepare<[number], [number, string, number]>(
        `SELECT rowid, lower(hex(hash)), length(data) + ${ROW_BYTES} FROM ${table}
         WHERE rowid > ? ORDER BY rowid LIMIT ${ROWS_AT_ONCE}`,
      )
      .raw();
    let total = 0;
    let last = 0;
    for (let rows = select.all(last); rows.length > 0; rows = select.all(last)) {
      for (const [rowid, hash, bytes] of rows) {
        this.nodes[table].set(hash, { rowid, bytes, tally: undefined, children: undefined });
        total += bytes;
        last = rowid;
      }
      await setImmediate();
    }
    return total;
  }
}
