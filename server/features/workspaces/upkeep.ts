import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { RUNAWAY_FACTOR } from '../../kernel/access/budget.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { WorkspacesSettings } from './settings.ts';

const EXPIRY_POLL_MS = 1000;
interface Dependencies {
  settings: WorkspacesSettings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
}

/** The background work: expiry, idle stops, disk budgets, purges, and agreement between the records and the runtime. */
export class Upkeep {
  private readonly closing = new AbortController();
  private readonly lastSeenWorking = new WeakMap<Workspace, number>();
  private readonly checking = new WeakSet<Workspace>();

  constructor(
    private readonly deps: Dependencies,
    private readonly lifecycle: Lifecycle,
    private readonly disk: DiskUse,
  ) {}

  /** Each duty has its own loop, so that a slow disk or an absent engine holds up no other. */
  start(): void {
    const pollMs = this.deps.settings.BERTH_WORKSPACE_POLL_SECONDS * 1000;
    void this.repeat(Math.min(pollMs, EXPIRY_POLL_MS), () => this.lifecycle.expireDue());
    void this.repeat(pollMs, () => this.lifecycle.expiry.warn());
    void this.repeat(pollMs, () => this.checkSandboxes());
    void this.repeat(pollMs, () => this.checkDisks());
    void this.repeat(pollMs, () => this.lifecycle.purgeDue(this.closing.signal));
  }

  close(): void {
    this.closing.abort();
  }

  private async repeat(pauseMs: number, duty: () => Promise<void>): Promise<void> {
    const { signal } = this.closing;
    while (!signal.aborted) {
      await duty().catch((error) => this.report(error));
      await delay(pauseMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  private report(error: unknown, workspace?: string): void {
    if (!this.closing.signal.aborted) this.deps.log.warn({ workspace, err: error }, 'Workspace upkeep failed');
  }

  private async checkSandboxes(): Promise<void> {
    const { workspaces } = this.deps;
    const askedAt = Date.now();
    const running = await workspaces.runtime.running();
    if (this.closing.signal.aborted) return;
    const strays: Promise<void>[] = [];
    for (const id of running) {
      const workspace = workspaces.byId(id);
      // A sandbox with no workspace was deleted before a crash, or removed from the configuration. Its files are left
      // alone.
      if (!workspace) strays.push(workspaces.runtime.stop(id));
      else if (!workspace.hasStoppedSince(askedAt)) void this.check(workspace);
    }
    await Promise.all(strays);
  }

  /** Also links again to a sandbox that outlived the server, whose processes need the link for their network. */
  private async check(workspace: Workspace): Promise<void> {
    if (this.checking.has(workspace)) return;
    this.checking.add(workspace);
    try {
      const { lastUsedAt } = workspace;
      const processes = await workspace.runningProcesses();
      if (processes > 0 || workspace.isInUse) this.lastSeenWorking.set(workspace, Date.now());
      const minutes = workspace.definition.settings.idle_minutes ?? this.deps.settings.BERTH_IDLE_MINUTES;
      const isIdle = minutes > 0 && Date.now() - this.lastActiveAt(workspace) >= minutes * MINUTE_MS;
      const isEmpty = processes === 0 && !workspace.isInUse && workspace.lastUsedAt === lastUsedAt;
      if (isIdle && isEmpty) await this.stop(workspace, 'idle');
    } catch (error) {
      if (workspace.isLinked) this.report(error, workspace.name);
    } finally {
      this.checking.delete(workspace);
    }
  }

  private async checkDisks(): Promise<void> {
    for (const workspace of this.deps.workspaces.all()) {
      if (this.closing.signal.aborted) return;
      if (!workspace.hasRun || !this.disk.isDue(workspace, this.lastActiveAt(workspace))) continue;
      await this.checkDisk(workspace).catch((error) => this.report(error, workspace.name));
    }
  }

  private async checkDisk(workspace: Workspace): Promise<void> {
    const before = this.disk.bytesOf(workspace);
    const wasOver = this.disk.isOver(workspace);
    await this.disk.measure(workspace);
    const hasGrown = (this.disk.bytesOf(workspace) ?? 0) > (before ?? 0);
    if (wasOver && hasGrown && this.disk.isOver(workspace, RUNAWAY_FACTOR) && workspace.isLinked)
      await this.stop(workspace, 'disk budget');
  }

  private lastActiveAt(workspace: Workspace): number {
    return Math.max(workspace.lastUsedAt, this.lastSeenWorking.get(workspace) ?? 0);
  }

  private async stop(workspace: Workspace, reason: string): Promise<void> {
    await workspace.stop();
    this.deps.audit.record({ event: 'workspace.stopped', workspace: workspace.name, detail: reason });
  }
}
