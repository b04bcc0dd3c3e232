import pg from 'pg';
import { entriesNewestFirst } from '../../kernel/audit/read.ts';

const CONNECT_MS = 10_000;
const QUERY_MS = 20_000;
const HASHES_PER_QUERY = 500;

// The key is the hash, since a server restored from a backup uses numbers again.
// Row security with no policy keeps the table out of the public API that Supabase puts on every table.
const CREATE = `
  SELECT pg_advisory_xact_lock(hashtext('berth_audit'));
  CREATE TABLE IF NOT EXISTS berth_audit (
    installation text NOT NULL,
    seq bigint NOT NULL,
    time timestamptz NOT NULL,
    event text NOT NULL,
    member text,
    workspace text,
    tool text,
    outcome text,
    hash text NOT NULL,
    entry jsonb NOT NULL,
    line text NOT NULL,
    PRIMARY KEY (installation, hash)
  );
  CREATE INDEX IF NOT EXISTS berth_audit_seq ON berth_audit (installation, seq);
  CREATE INDEX IF NOT EXISTS berth_audit_time ON berth_audit (time);
  ALTER TABLE berth_audit ENABLE ROW LEVEL SECURITY`;

const INSERT = `
  INSERT INTO berth_audit (installation, seq, time, event, member, workspace, tool, outcome, hash, entry, line)
  SELECT $1, (entry->>'seq')::bigint, (entry->>'time')::timestamptz, entry->>'event', entry->>'member',
    entry->>'workspace', entry->>'tool', entry->>'outcome', entry->>'hash', entry, line
  FROM unnest($2::jsonb[], $3::text[]) AS given (entry, line)
  ON CONFLICT DO NOTHING`;

/**
 * Replaces NUL and unpaired surrogates, which jsonb refuses and an agent can put in any argument. JSON has both as
 * escapes.
 */
function storable(line: string): string {
  return line.replace(/\\(\\|u0000|ud[89a-f]\w\w)/g, (found) => (found === '\\\\' ? found : '\\ufffd'));
}

/** One server's rows in the table `berth_audit`. */
export class AuditTable {
  private readonly pool: pg.Pool;

  constructor(
    url: string,
    private readonly installation: string,
  ) {
    this.pool = new pg.Pool({
      connectionString: url,
      application_name: 'berth',
      max: 1,
      allowExitOnIdle: true,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
    });
    // The pool drops an idle connection that fails, and the next query makes another.
    this.pool.on('error', () => {});
  }

  /** Makes the table if it is missing, and gives the number of the newest local entry that it holds. */
  async prepare(folder: string): Promise<number> {
    const { rows } = await this.pool.query("SELECT to_regclass('berth_audit') AS name");
    if (!rows[0].name) await this.pool.query(CREATE);
    const newest = await this.highest('SELECT max(seq) FROM berth_audit WHERE installation = $1');
    if (newest === 0) return 0;
    const among = 'SELECT max(seq) FROM berth_audit WHERE installation = $1 AND hash = ANY($2)';
    const hashes: string[] = [];
    for (const { hash } of entriesNewestFirst(folder)) {
      if (hashes.push(hash) < HASHES_PER_QUERY) continue;
      const held = await this.highest(among, hashes.splice(0));
      if (held > 0) return held;
    }
    return this.highest(among, hashes);
  }

  /** An entry that is there already is left alone. */
  async insert(lines: string[]): Promise<void> {
    await this.pool.query(INSERT, [this.installation, lines.map(storable), lines]);
  }

  /** Does not wait for connections to end, because the database may be hanging. */
  close(): void {
    this.pool.end().catch(() => {});
  }

  private async highest(query: string, ...values: unknown[]): Promise<number> {
    return Number((await this.pool.query(query, [this.installation, ...values])).rows[0].max);
  }
}
