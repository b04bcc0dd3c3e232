import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { ProcessSummary } from '../../../sandbox-image/protocol/processes.ts';
import type { Events } from '../../kernel/events.ts';
import type { Database } from '../../kernel/store/database.ts';
import { isAwake } from '../../kernel/workspaces/awake.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { HOUR_MS, MINUTE_MS, toTheSecond } from '../../lib/time.ts';
import type { WorkspacesSettings } from './settings.ts';

const ANSWER_MS = 10_000;
const SHORTEST_MARGIN_MS = 1000;

/** The life of a workspace since it was made, or since a person last extended or recovered it. */
interface Term {
  renewedAt: number;
  /** Its creator was told of unsaved work. */
  isWarned: number;
  /** Its expiry was put off, and work was not known to be over then. */
  isWaiting: number;
}

interface Dependencies {
  settings: WorkspacesSettings;
  database: Database;
  workspaces: Workspaces;
  events: Events;
}

/** A server, a service or a terminal never ends by itself, so expiry does not wait for one. */
function isWork({ status, killAt, tty, ports, kept }: ProcessSummary): boolean {
  return status === 'running' && (killAt !== undefined || (!tty && ports.length === 0 && !kept));
}

/** Lets a workspace's lifetime follow its work, for at most `BERTH_MAX_TTL_MINUTES` in a term. */
export class Expiry {
  private readonly nextLookAt = new WeakMap<Workspace, number>();
  private readonly useAtLastLook = new WeakMap<Workspace, number>();
  private readonly unanswered = new WeakSet<Workspace>();

  constructor(private readonly deps: Dependencies) {}

  /** Starts a new term, for a person who extends or recovers it. */
  renew(id: string): void {
    this.save(id, { renewedAt: Date.now(), isWarned: 0, isWaiting: 0 });
  }

  /** For an agent, which cannot bring the expiry forward, since that would be a deletion. */
  extend(record: WorkspaceRecord, minutes: number): void {
    const asked = Math.round(Date.now() + minutes * MINUTE_MS);
    if (asked <= record.expiresAt) return;
    const latest = this.latestOf(record);
    if (asked > latest) {
      const most = Math.max(0, Math.floor((latest - Date.now()) / MINUTE_MS));
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        `An agent can keep "${record.name}" until ${toTheSecond(latest)}, which is ${most} minutes from now (BERTH_MAX_TTL_MINUTES). A person can extend it further. Nothing was changed.`,
      );
    }
    this.deps.workspaces.records.update(record.id, { expiresAt: asked });
    this.save(record.id, { ...this.termOf(record), isWarned: 0, isWaiting: 0 });
  }

  /**
   * Says whether a workspace whose time is up lives on. Its expiry is put off while a command runs, and once more after
   * that, so that the result can be collected. A workspace that does not answer gets that one delay too.
   */
  async spares(workspace: Workspace): Promise<boolean> {
    const { records } = this.deps.workspaces;
    const isWorking = await this.isWorking(workspace).catch(() => undefined);
    const record = records.find(workspace.id);
    if (record?.state !== 'ready' || record.expiresAt > Date.now()) return true;
    const term = this.termOf(record);
    const latest = this.latestOf(record);
    const getsLastDelay = term.isWaiting === 1 || (isWorking === undefined && !this.unanswered.has(workspace));
    if (isWorking === undefined) this.unanswered.add(workspace);
    if (Date.now() >= latest || !(isWorking || getsLastDelay)) return false;
    records.update(record.id, { expiresAt: Math.min(Date.now() + this.marginOf(record), latest) });
    // A warning from before the wait named a time that no longer holds.
    this.save(record.id, {
      ...term,
      isWaiting: Number(isWorking === true),
      isWarned: term.isWaiting ? 0 : term.isWarned,
    });
    return true;
  }

  /** Tells the creator of each workspace that expires soon with work that is nowhere else. */
  async warn(): Promise<void> {
    const { workspaces, events } = this.deps;
    for (const workspace of workspaces.all()) {
      const record = workspaces.records.find(workspace.id);
      if (record?.state !== 'ready' || !this.isTimeToLook(workspace, record)) continue;
      // Work may still be left while the expiry nears, so a workspace is looked at a few times.
      this.nextLookAt.set(workspace, Date.now() + this.marginOf(record) / 4);
      const unsaved = await this.unsavedWorkIn(workspace);
      if (!unsaved || workspaces.records.find(record.id)?.expiresAt !== record.expiresAt) continue;
      events.emit('notice', {
        kind: 'expiry',
        workspace: workspaces.byId(record.id),
        memberId: record.creatorId ?? undefined,
        title: `${record.name} expires at ${toTheSecond(record.expiresAt)}. Push its work, or extend it`,
        detail: unsaved,
        key: `expiry:${record.id}:${record.expiresAt}`,
      });
      this.save(record.id, { ...this.termOf(record), isWarned: 1 });
    }
  }

  /** Most workspaces have stopped long before they expire, so one is started for this, unless it is unused since the last look. */
  private async unsavedWorkIn(workspace: Workspace): Promise<string> {
    if (!workspace.isLinked) {
      if (this.useAtLastLook.get(workspace) === workspace.lastUsedAt) return '';
      await workspace.call('processes.list', {}, { timeoutMs: ANSWER_MS }).catch(() => {});
    }
    const found = await Promise.all(this.deps.workspaces.hooks.map((hook) => hook.unsavedWork?.(workspace)));
    const unsaved = found.filter(Boolean).join(' ');
    if (!unsaved) this.useAtLastLook.set(workspace, workspace.lastUsedAt);
    return unsaved;
  }

  private isTimeToLook(workspace: Workspace, record: WorkspaceRecord): boolean {
    const leftMs = record.expiresAt - Date.now();
    if (leftMs > HOUR_MS || leftMs <= 0 || Date.now() < (this.nextLookAt.get(workspace) ?? 0)) return false;
    const { isWarned, isWaiting } = this.termOf(record);
    // While it waits for a command, its expiry is not near.
    const isHeld = isWaiting === 1 && record.expiresAt < this.latestOf(record);
    return leftMs <= this.marginOf(record) && !isWarned && !isHeld;
  }

  private async isWorking(workspace: Workspace): Promise<boolean> {
    if (!(await isAwake(this.deps.workspaces, workspace))) return false;
    if (this.deps.workspaces.hooks.some((hook) => hook.isInUse?.(workspace))) return true;
    const { processes } = await workspace.call('processes.list', {}, { timeoutMs: ANSWER_MS });
    return processes.some(isWork);
  }

  /** How far ahead a warning comes, and how long one delay is: an hour, or a quarter of a short life. */
  private marginOf(record: WorkspaceRecord): number {
    const lifeMs = record.expiresAt - this.termOf(record).renewedAt;
    return Math.round(Math.max(SHORTEST_MARGIN_MS, Math.min(HOUR_MS, lifeMs / 4)));
  }

  private latestOf(record: WorkspaceRecord): number {
    const longestMs = Math.round(this.deps.settings.BERTH_MAX_TTL_MINUTES * MINUTE_MS);
    return Math.max(record.expiresAt, this.termOf(record).renewedAt + longestMs);
  }

  private termOf({ id, createdAt }: WorkspaceRecord): Term {
    const stored = this.deps.database
      .prepare<[string], Term>(
        'SELECT renewed_at AS renewedAt, is_warned AS isWarned, is_waiting AS isWaiting FROM workspace_terms WHERE workspace_id = ?',
      )
      .get(id);
    return stored ?? { renewedAt: createdAt, isWarned: 0, isWaiting: 0 };
  }

  private save(id: string, term: Term): void {
    this.deps.database
      .prepare('INSERT OR REPLACE INTO workspace_terms VALUES (@id, @renewedAt, @isWarned, @isWaiting)')
      .run({ id, ...term });
  }
}
