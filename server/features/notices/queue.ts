import type { NoticeKind } from '../../kernel/notice.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { HOUR_MS } from '../../lib/time.ts';

export const STATUSES = ['queued', 'sent', 'failed'] as const;
/** The lane of the server's webhook. Each member's own channel has the member's id for a lane. */
export const SERVER_LANE = '';

/** For each member. Those of the last hour stay too, since the rate limits count them. */
const KEPT = 500;

/** Masked and cut. */
export interface Content {
  title: string;
  detail?: string;
  link?: string;
  workspace?: string;
}

export interface Progress {
  status: (typeof STATUSES)[number];
  lane: string;
  /** In its present lane. */
  attempts: number;
  dueAt: number;
  sentTo: string | null;
  /** Why the latest attempt failed. */
  problem: string | null;
}

export interface Queued extends Content, Progress {
  id: string;
  memberId: string;
  kind: NoticeKind;
  createdAt: number;
}

type Row = Omit<Queued, keyof Content> & { sealed: Buffer };

const SELECT = `SELECT id, member_id AS memberId, kind, sealed, created_at AS createdAt, status, lane, attempts,
  due_at AS dueAt, sent_to AS sentTo, problem FROM notices`;

/** The notices that wait, and the latest of the rest. Their text is encrypted, because it quotes commands and output. */
export class Queue {
  constructor(private readonly deps: { database: Database; vault: Vault }) {}

  add(notice: Queued, key: string | undefined): void {
    const { database, vault } = this.deps;
    const { title, detail, link, workspace, ...row } = notice;
    const sealed = vault.seal(`notice:${row.id}`, JSON.stringify({ title, detail, link, workspace }));
    database.transaction(() => {
      database
        .prepare(`INSERT INTO notices VALUES
          (@id, @memberId, @kind, @key, @sealed, @createdAt, @status, @lane, @attempts, @dueAt, @sentTo, @problem)`)
        .run({ ...row, key: key ?? null, sealed });
      database
        .prepare(`DELETE FROM notices WHERE status != 'queued' AND created_at < ? AND id IN
          (SELECT id FROM notices WHERE member_id = ? ORDER BY created_at DESC LIMIT -1 OFFSET ${KEPT})`)
        .run(Date.now() - HOUR_MS, row.memberId);
    })();
  }

  update(id: string, { status, lane, attempts, dueAt, sentTo, problem }: Progress): void {
    this.deps.database
      .prepare(
        'UPDATE notices SET status = ?, lane = ?, attempts = ?, due_at = ?, sent_to = ?, problem = ? WHERE id = ?',
      )
      .run(status, lane, attempts, dueAt, sentTo, problem, id);
  }

  /** Makes a lane's notices due now, with all their attempts before them. */
  retry(lane: string): void {
    this.deps.database
      .prepare("UPDATE notices SET due_at = 0, attempts = 0 WHERE status = 'queued' AND lane = ?")
      .run(lane);
  }

  has(memberId: string, key: string): boolean {
    return this.count('member_id = ? AND key = ?', memberId, key) > 0;
  }

  countSince(memberId: string, kind: NoticeKind, time: number): number {
    return this.count('member_id = ? AND kind = ? AND created_at > ?', memberId, kind, time);
  }

  countWaiting(memberId: string, kind: NoticeKind): number {
    return this.count("member_id = ? AND kind = ? AND status = 'queued'", memberId, kind);
  }

  /** Each lane in which something waits, and when the first is due. */
  lanes(): { lane: string; dueAt: number }[] {
    return this.deps.database
      .prepare<[], { lane: string; dueAt: number }>(
        "SELECT lane, min(due_at) AS dueAt FROM notices WHERE status = 'queued' GROUP BY lane",
      )
      .all();
  }

  /** An approval goes first, since an agent waits for it. */
  nextDue(lane: string): Queued | undefined {
    const where = "status = 'queued' AND lane = ? AND due_at <= ? ORDER BY kind = 'approval' DESC, rowid LIMIT 1";
    return this.select(where, lane, Date.now())[0];
  }

  find(id: string): Queued | undefined {
    return this.select('id = ?', id)[0];
  }

  /** Newest first. Calls in the `notify` tier are the operator's business, and are left out. */
  latest(memberId: string, limit: number): Queued[] {
    return this.select(
      "member_id = ? AND kind != 'call' ORDER BY created_at DESC, rowid DESC LIMIT ?",
      memberId,
      limit,
    );
  }

  private count(where: string, ...values: unknown[]): number {
    return this.deps.database
      .prepare(`SELECT count(*) FROM notices WHERE ${where}`)
      .pluck()
      .get(...values) as number;
  }

  private select(where: string, ...values: unknown[]): Queued[] {
    const rows = this.deps.database.prepare<unknown[], Row>(`${SELECT} WHERE ${where}`).all(...values);
    return rows.map(({ sealed, ...row }) => ({ ...row, ...this.open(row.id, sealed) }));
  }

  private open(id: string, sealed: Buffer): Content {
    try {
      return JSON.parse(this.deps.vault.open(`notice:${id}`, sealed));
    } catch {
      return { title: 'A notice that no longer decrypts' };
    }
  }
}
