import { z } from 'zod';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import { hasExpired, recoverableUntil, type WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { SandboxUsage } from '../../kernel/workspaces/runtime.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Handover } from '../handover/public.ts';
import type { WorkspacesSettings } from './settings.ts';

const shared = {
  id: z.string(),
  name: z.string(),
  creator: z.string().nullable(),
  template: z.string().nullable(),
  source: z.string().nullable().describe('The repository or workspace that its files came from.'),
  createdAt: z.string().nullable(),
  diskBytes: z.number().nullable().describe('As last measured.'),
  canManage: z.boolean().describe('Whether you may share, delete or recover it.'),
};

export const workspaceView = z.object({
  ...shared,
  kind: z.enum(['named', 'disposable']),
  status: z.enum(['creating', 'running', 'stopped']),
  setupFailure: z.string().nullable().describe('Which command of its set-up failed, and how.'),
  paused: z.boolean().describe('Whether the calls of agents are held.'),
  members: z.array(z.string()).nullable().describe('Who sees it besides owners and its creator. Null: every member.'),
  description: z.string().optional(),
  lastUsedAt: z.string().optional().describe('When an agent or a job last worked in it, to the minute.'),
  hasFailures: z.boolean().describe('Its notes say what failed.'),
  network: z.string(),
  expiresAt: z.string().nullable(),
  diskBudgetBytes: z.number().nullable(),
  memoryBytes: z.number().nullable(),
  cpuSeconds: z.number().nullable(),
  cpuPercent: z.number().nullable().describe('Of one core, since the reading before; null at the first.'),
});
export type WorkspaceView = z.output<typeof workspaceView>;

export const deletedView = z.object({
  ...shared,
  status: z.enum(['deleted', 'expired']),
  deletedAt: z.string(),
  recoverableUntil: z.string(),
});
export type DeletedView = z.output<typeof deletedView>;

interface Reading {
  takenAt: number;
  usage: Map<string, SandboxUsage>;
}

const READING_LIFE_MS = 1000;
const iso = (time: number): string => new Date(time).toISOString();

interface Dependencies {
  settings: WorkspacesSettings;
  workspaces: Workspaces;
  guard: Guard;
  handover: Handover;
}

/** Describes workspaces without waking any. */
export class Overview {
  private readings: Promise<[latest: Reading, previous?: Reading]> | undefined;
  private readingsExpireAt = 0;

  constructor(
    private readonly deps: Dependencies,
    private readonly disk: DiskUse,
  ) {}

  /** An unreachable engine counts as running nothing, so that the list can still be shown. */
  async describe(workspaces: Workspace[], member: Member): Promise<WorkspaceView[]> {
    const running = new Set(await this.deps.workspaces.runtime.running().catch(() => []));
    return workspaces.map((workspace) => this.view(workspace, member, running.has(workspace.id)));
  }

  async describeWithUsage(workspaces: Workspace[], member: Member): Promise<WorkspaceView[]> {
    const [views, [latest, previous]] = await Promise.all([this.describe(workspaces, member), this.read()]);
    return views.map((view) => {
      const now = latest.usage.get(view.id);
      const before = previous?.usage.get(view.id);
      if (!now || view.status === 'stopped') return view;
      const seconds = (latest.takenAt - (previous?.takenAt ?? 0)) / 1000;
      const cpuPercent = before
        ? Math.max(0, Math.round((100 * (now.cpuSeconds - before.cpuSeconds)) / seconds))
        : null;
      return { ...view, ...now, cpuPercent };
    });
  }

  describeDeleted(record: WorkspaceRecord, member: Member): DeletedView {
    return {
      ...this.sharedFields(record, record, member),
      status: hasExpired(record) ? 'expired' : 'deleted',
      diskBytes: this.deps.workspaces.records.diskUse(record.id) ?? null,
      deletedAt: iso(record.deletedAt ?? 0),
      recoverableUntil: iso(recoverableUntil(record, this.deps.settings)),
    };
  }

  private view(workspace: Workspace, member: Member, isRunning: boolean): WorkspaceView {
    const { records } = this.deps.workspaces;
    const { settings } = workspace.definition;
    const record = records.find(workspace.id);
    const activity = isRunning ? 'running' : 'stopped';
    const { failure, ...glance } = this.deps.handover.glance(workspace);
    return {
      ...glance,
      hasFailures: failure !== undefined,
      ...this.sharedFields(workspace, record, member),
      kind: record ? 'disposable' : 'named',
      status: record?.state === 'creating' ? 'creating' : activity,
      setupFailure: record?.setupFailure ?? null,
      paused: this.deps.guard.pauseOf(workspace) !== undefined,
      members: record ? records.sharedWith(record.id) : (settings.members ?? null),
      network: settings.network,
      expiresAt: record ? iso(record.expiresAt) : null,
      diskBytes: this.disk.bytesOf(workspace) ?? null,
      diskBudgetBytes: this.disk.budgetOf(workspace) ?? null,
      memoryBytes: null,
      cpuSeconds: null,
      cpuPercent: null,
    };
  }

  private sharedFields(
    { id, name }: { id: string; name: string },
    record: WorkspaceRecord | undefined,
    member: Member,
  ): Omit<z.output<z.ZodObject<typeof shared>>, 'diskBytes'> {
    const { workspaces, guard } = this.deps;
    return {
      id,
      name,
      creator: workspaces.records.memberById(record?.creatorId ?? null)?.name ?? null,
      template: record?.template ?? null,
      source: record?.source ?? null,
      createdAt: record ? iso(record.createdAt) : null,
      canManage: record !== undefined && guard.mayManage(member, id),
    };
  }

  /** However many people watch, the runtime is asked once a second. */
  private read(): Promise<[Reading, Reading?]> {
    if (this.readings && Date.now() < this.readingsExpireAt) return this.readings;
    this.readingsExpireAt = Date.now() + READING_LIFE_MS;
    const earlier = this.readings;
    this.readings = (async () => {
      const usage = await this.deps.workspaces.runtime.usage?.().catch(() => undefined);
      return [{ takenAt: performance.now(), usage: usage ?? new Map() }, (await earlier)?.[0]];
    })();
    return this.readings;
  }
}
