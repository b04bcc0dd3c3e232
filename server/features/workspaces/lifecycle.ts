import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import { NEVER_HANDED_OVER, recoverableUntil, type WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { Mutex } from '../../lib/mutex.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { Expiry } from './expiry.ts';
import { lifetimeMs, requireFreeName, requireRoomForAnother } from './limits.ts';
import type { WorkspacesSettings } from './settings.ts';
import { configuredTemplate } from './templates.ts';

interface Dependencies {
  settings: WorkspacesSettings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  database: Database;
}

interface Deletion {
  name: string;
  recoverableUntil: string | null;
  /** About work that was nowhere else. */
  warning?: string;
}

/** Takes disposable workspaces from one state to the next. */
export class Lifecycle {
  readonly expiry: Expiry;
  /** By workspace id: a change waits for the one under way. */
  private readonly mutex = new Mutex();
  private readonly creating = new Map<string, AbortController>();

  constructor(
    private readonly deps: Dependencies,
    private readonly disk: DiskUse,
  ) {
    this.expiry = new Expiry(deps);
  }

  /** Runs a workspace's creation. Deleting it or stopping the server cancels that. */
  whileCreating<Result>(
    id: string,
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const cancellation = new AbortController();
    this.creating.set(id, cancellation);
    const either = AbortSignal.any(signal ? [signal, cancellation.signal] : [cancellation.signal]);
    return this.mutex.run(id, () => work(either).finally(() => this.creating.delete(id)));
  }

  requireCreated({ id, name }: Workspace): void {
    if (!this.creating.has(id)) return;
    throw new BerthError(
      'E_BUSY',
      `Workspace "${name}" is still being set up. Try again once list_workspaces no longer shows it as creating.`,
    );
  }

  /** Removes a workspace whose creation failed. What cannot be removed now is tried again later. */
  async abandon(workspace: Workspace): Promise<void> {
    const { workspaces, log } = this.deps;
    const { id, name } = workspace;
    try {
      try {
        await this.withdraw(workspace, 'purging');
      } catch (error) {
        if (workspaces.records.find(id)?.state !== 'creating') throw error;
        // Its own files may have filled the disk, and the record can change only once they are gone.
        await workspaces.dismiss(workspace);
        await workspaces.runtime.storage.remove(id);
        await this.withdraw(workspace, 'purging');
      }
      await this.erase(id);
    } catch (error) {
      log.warn({ workspace: name, err: error }, 'A half-made workspace could not be removed yet');
    }
  }

  /** Removes a spare. */
  discard(workspace: Workspace): Promise<void> {
    return this.mutex.run(workspace.id, async () => {
      if (this.deps.workspaces.records.find(workspace.id)) await this.abandon(workspace);
      else await this.deps.workspaces.dismiss(workspace).catch(() => {});
    });
  }

  /** Deletes a workspace for a member. One that was still being created cannot be recovered. */
  async deleteFor(member: Member, workspace: Workspace): Promise<Deletion> {
    const { workspaces, guard, settings } = this.deps;
    const { id, name } = this.recordOf(workspace, 'deleted');
    guard.requireManager(member, workspace);
    const hooks = this.creating.has(id) ? [] : workspaces.hooks;
    const warnings = await Promise.all(hooks.map((hook) => hook.unsavedWork?.(workspace)));
    await this.delete(workspace, member);
    const record = workspaces.records.find(id);
    const until = record?.state === 'deleted' ? recoverableUntil(record, settings) : 0;
    return {
      name,
      recoverableUntil: until > Date.now() ? new Date(until).toISOString() : null,
      warning: warnings.filter(Boolean).join(' ') || undefined,
    };
  }

  /** Stops it and keeps its files for recovery. */
  private async delete(workspace: Workspace, by?: Member): Promise<void> {
    const { workspaces, audit, log } = this.deps;
    const { id, name } = workspace;
    this.creating.get(id)?.abort();
    await this.mutex.run(id, async () => {
      if (workspaces.byId(id) !== workspace) return;
      const withdrawal = this.withdraw(workspace, 'deleted');
      audit.record({ event: by ? 'workspace.deleted' : 'workspace.expired', member: by?.name, workspace: name });
      await withdrawal;
      await this.disk.measure(workspace).catch((err) => log.warn({ workspace: name, err }, 'Disk use is unknown'));
    });
  }

  extend(workspace: Workspace, minutes: number): void {
    const { id, expiresAt } = this.recordOf(workspace, 'extended');
    this.requireCreated(workspace);
    const now = Date.now();
    const fromNow = Math.max(0, expiresAt - now) / MINUTE_MS + minutes;
    this.deps.workspaces.records.update(id, { expiresAt: now + lifetimeMs(fromNow, undefined, this.deps.settings) });
    this.expiry.renew(id);
  }

  recover(id: string, { name, ttlMinutes }: { name?: string; ttlMinutes?: number }): Promise<Workspace> {
    const { workspaces, settings } = this.deps;
    return this.mutex.run(id, async () => {
      const record = this.deletedRecord(id);
      const lifetime = lifetimeMs(ttlMinutes, configuredTemplate(record.template, settings)?.ttl_minutes, settings);
      const creator = workspaces.records.memberById(record.creatorId);
      requireFreeName(name ?? record.name, this.deps);
      if (creator) requireRoomForAnother(creator, this.deps);
      this.expiry.renew(id);
      return workspaces.admit(
        workspaces.records.update(id, {
          name: name ?? record.name,
          state: 'ready',
          expiresAt: Date.now() + lifetime,
          deletedAt: null,
        }),
      );
    });
  }

  /** Removes a deleted workspace for good. */
  purge(id: string): Promise<void> {
    return this.mutex.run(id, async () => {
      this.deletedRecord(id);
      this.deps.workspaces.records.update(id, { state: 'purging' });
      await this.erase(id);
    });
  }

  async expireDue(): Promise<void> {
    const { workspaces } = this.deps;
    const due = workspaces.records.expired().flatMap((id) => workspaces.byId(id) ?? []);
    await Promise.all(due.map(async (workspace) => (await this.expiry.spares(workspace)) || this.delete(workspace)));
  }

  /** Purges what is past recovery, and finishes purges that a crash or a failure cut short. */
  async purgeDue(signal: AbortSignal): Promise<void> {
    const { workspaces, settings, log } = this.deps;
    const isDue = (record: WorkspaceRecord | undefined): boolean =>
      record?.state === 'purging' || (record?.state === 'deleted' && recoverableUntil(record, settings) <= Date.now());
    for (const { id, name } of workspaces.records.inState('deleted', 'purging').filter(isDue)) {
      if (signal.aborted) return;
      await this.mutex
        .run(id, async () => {
          if (!isDue(workspaces.records.find(id))) return;
          workspaces.records.update(id, { state: 'purging' });
          await this.erase(id);
        })
        .catch((err) => log.warn({ workspace: name, err }, 'A workspace could not be purged yet'));
    }
  }

  async close(): Promise<void> {
    for (const cancellation of this.creating.values()) cancellation.abort();
    await this.mutex.idle();
  }

  /** The record of a disposable workspace. `action` completes the refusal for a named one. */
  recordOf({ id, name }: Workspace, action: string): WorkspaceRecord {
    const record = this.deps.workspaces.records.find(id);
    if (record) return record;
    throw new BerthError(
      'E_DENIED',
      `"${name}" is a named workspace, which cannot be ${action} here. The operator manages it in the configuration.`,
    );
  }

  private deletedRecord(id: string): WorkspaceRecord {
    const record = this.deps.workspaces.records.find(id);
    if (record?.state === 'deleted') return record;
    throw new BerthError('E_CONFLICT', 'That workspace was recovered or purged just now. List the workspaces again.');
  }

  /** Stores the new state first, so that after a crash the next start finishes the work. */
  private withdraw(workspace: Workspace, state: 'deleted' | 'purging'): Promise<unknown> {
    const { workspaces, events, log } = this.deps;
    workspaces.records.update(workspace.id, { state, deletedAt: Date.now() });
    const stopped = workspaces.dismiss(workspace);
    events.emit('access.changed');
    const ends = [stopped, ...workspaces.hooks.map(async (hook) => hook.deleted?.(workspace))];
    const report = (err: unknown): void =>
      log.warn({ workspace: workspace.name, err }, 'A workspace did not end cleanly');
    return Promise.all(ends.map((end) => end.catch(report)));
  }

  private async erase(id: string): Promise<void> {
    const { workspaces, audit } = this.deps;
    const record = workspaces.records.find(id) as WorkspaceRecord;
    await workspaces.runtime.stop(id);
    await workspaces.runtime.storage.remove(id);
    for (const hook of workspaces.hooks) await hook.purged?.(id);
    workspaces.records.remove(id);
    if (record.expiresAt !== NEVER_HANDED_OVER) audit.record({ event: 'workspace.purged', workspace: record.name });
  }
}
