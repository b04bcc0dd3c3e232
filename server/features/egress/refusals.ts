import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { type Destination, formatDestination, type HostPattern, parseDestination } from '../../lib/network/hosts.ts';
import { EVERY_WORKSPACE } from './rules.ts';

export const REFUSAL_REASONS = ['not_listed', 'private', 'metadata'] as const;
export type RefusalReason = (typeof REFUSAL_REASONS)[number];

export interface RefusedHost {
  workspaceId: string;
  /** With its port. */
  host: string;
  reason: RefusalReason;
  count: number;
  lastAt: number;
}

export interface News {
  workspaceId: string;
  workspaceName: string;
  message: string;
  at: number;
  toldTo: Set<string>;
}

const KEPT_PER_WORKSPACE = 200;
const AUDIT_WINDOW_MS = 60_000;
const AUDITED_PER_WINDOW = 60;
const NEWS_KEPT = 200;
const NEWS_LIFE_MS = 10 * 60_000;

interface Dependencies {
  database: Database;
  audit: AuditLog;
  masking: Masking;
}

export function explainRefusal(host: string, reason: RefusalReason): string {
  const why = {
    not_listed:
      "this workspace's network mode is allowlist, and the host is not on it. The operator can add it to allow_hosts (BERTH_NETWORK_ALLOW)",
    private: 'its address is private. The operator can add it to private_hosts (BERTH_NETWORK_PRIVATE_HOSTS)',
    metadata:
      "its address is link-local or a cloud's metadata service. Only that address itself in private_hosts (BERTH_NETWORK_PRIVATE_HOSTS) allows it",
  }[reason];
  return `Berth refused ${host}: ${why}.`;
}

/**
 * Reports each refusal to the audit log, the operator and the agent. All three are limited, so a workspace cannot flood
 * them.
 */
export class Refusals {
  private readonly windows = new WeakMap<Workspace, { endsAt: number; hosts: Set<string> }>();
  /** Oldest first. */
  private readonly news = new Map<string, News>();

  constructor(private readonly deps: Dependencies) {}

  /** Returns the explanation. */
  record(workspace: Workspace, destination: Destination, reason: RefusalReason): string {
    const host = this.deps.masking.text(formatDestination(destination));
    const message = explainRefusal(host, reason);
    if (!this.audit(workspace, host, message)) return message;
    this.store(workspace.id, host, reason);
    this.tell(workspace, message, host);
    return message;
  }

  /** Keeps a remark for the workspace's agents. It replaces an earlier one on the same subject. */
  tell(workspace: Workspace, message: string, subject: string = message): void {
    const key = `${workspace.id} ${subject}`;
    this.news.delete(key);
    this.news.set(key, {
      workspaceId: workspace.id,
      workspaceName: workspace.name,
      message,
      at: Date.now(),
      toldTo: new Set(),
    });
    if (this.news.size > NEWS_KEPT) this.news.delete(this.news.keys().next().value as string);
  }

  /** The explanations that this caller has not had yet. */
  takeNews(callerId: string, concerns: (news: News) => boolean): string[] {
    const earliest = Date.now() - NEWS_LIFE_MS;
    const fresh = [...this.news.values()].filter(
      (each) => concerns(each) && each.at >= earliest && !each.toldTo.has(callerId),
    );
    for (const { toldTo } of fresh) toldTo.add(callerId);
    return [...new Set(fresh.map(({ message }) => message))];
  }

  /** Latest first. */
  all(): RefusedHost[] {
    return this.deps.database
      .prepare<[], RefusedHost>(
        'SELECT workspace_id workspaceId, host, reason, count, last_at lastAt FROM refused_hosts ORDER BY last_at DESC',
      )
      .all();
  }

  /** Drops the refusals of hosts that a new rule allows. */
  settle(workspaceId: string, pattern: HostPattern, isPrivate: boolean): void {
    for (const refused of this.all()) {
      const destination = parseDestination(refused.host);
      const isCovered = [EVERY_WORKSPACE, refused.workspaceId].includes(workspaceId);
      if (isCovered && destination && pattern.matches(destination) && (isPrivate || refused.reason === 'not_listed'))
        this.forget(refused.workspaceId, refused.host);
    }
  }

  /** One host, or all of a workspace's. */
  forget(workspaceId: string, host?: string): void {
    this.deps.database
      .prepare('DELETE FROM refused_hosts WHERE workspace_id = ? AND host = coalesce(?, host)')
      .run(workspaceId, host ?? null);
    if (host) this.news.delete(`${workspaceId} ${host}`);
  }

  /** Logs a host once a minute. False for one beyond the minute's limit, which is then recorded nowhere. */
  private audit(workspace: Workspace, host: string, message: string): boolean {
    let window = this.windows.get(workspace);
    if (!window || window.endsAt < Date.now()) {
      window = { endsAt: Date.now() + AUDIT_WINDOW_MS, hosts: new Set() };
      this.windows.set(workspace, window);
    }
    if (window.hosts.has(host)) return true;
    if (window.hosts.size > AUDITED_PER_WINDOW) return false;
    const isLast = window.hosts.add(host).size > AUDITED_PER_WINDOW;
    const detail = isLast ? `${message} Further hosts are not logged for up to a minute.` : message;
    this.deps.audit.record({ event: 'network.refused', workspace: workspace.name, outcome: 'E_DENIED', detail });
    return true;
  }

  private store(workspaceId: string, host: string, reason: RefusalReason): void {
    const { database } = this.deps;
    const count = database
      .prepare(`
        INSERT INTO refused_hosts VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE
        SET reason = excluded.reason, count = count + 1, last_at = excluded.last_at RETURNING count`)
      .pluck()
      .get(workspaceId, host, reason, Date.now());
    if (count !== 1) return;
    database
      .prepare(`
        DELETE FROM refused_hosts WHERE rowid IN
          (SELECT rowid FROM refused_hosts WHERE workspace_id = ? ORDER BY last_at DESC LIMIT -1 OFFSET ?)`)
      .run(workspaceId, KEPT_PER_WORKSPACE);
  }
}
