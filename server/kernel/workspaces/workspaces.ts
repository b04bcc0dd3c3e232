import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { type Caller, hasRole, type Member } from '../identity/caller.ts';
import type { Settings } from '../settings/settings.ts';
import type { Database } from '../store/database.ts';
import {
  configuredWorkspaces,
  DEFAULT_WORKSPACE,
  disposableWorkspace,
  inheritedSettings,
  isListed,
  sandboxSpec,
  type WorkspaceDefinition,
} from './definition.ts';
import { hasExpired, recoverableUntil, type WorkspaceRecord, WorkspaceRecords } from './records.ts';
import type { Runtime } from './runtime.ts';
import { Workspace, type WorkspaceHooks } from './workspace.ts';

/** Every workspace that is not deleted, and who may see which. */
export class Workspaces {
  readonly records: WorkspaceRecords;
  readonly hooks: WorkspaceHooks[] = [];
  private readonly byName = new Map<string, Workspace>();

  constructor(
    private readonly settings: Settings,
    database: Database,
    readonly runtime: Runtime,
    private readonly log: Logger,
  ) {
    this.records = new WorkspaceRecords(database);
    for (const definition of configuredWorkspaces(settings)) this.add(definition);
    // Only a crash leaves these, and no agent has been let into them.
    for (const { id } of this.records.inState('creating')) this.records.update(id, { state: 'purging' });
    for (const record of this.records.inState('ready')) {
      if (this.byName.has(record.name)) {
        throw new OperatorError(
          `The configuration names a workspace "${record.name}", and a disposable one has that name. Choose another name, or take it out until \`berth workspace delete ${record.name}\` has run.`,
        );
      }
      this.admit(record);
    }
  }

  use(hooks: WorkspaceHooks): void {
    this.hooks.push(hooks);
  }

  /** With no check of access: for the server's own use. */
  all(): Workspace[] {
    return [...this.byName.values()];
  }

  /** With no check of access: for a record that names its workspace. */
  byId(id: string): Workspace | undefined {
    return this.all().find((workspace) => workspace.id === id);
  }

  isNameTaken(name: string): boolean {
    return this.byName.has(name);
  }

  isVisibleTo(member: Member, workspace: Workspace): boolean {
    if (this.byName.get(workspace.name) !== workspace) return false;
    const { disposable, settings } = workspace.definition;
    return disposable ? this.belongsTo(member, workspace.id) : isListed(member, settings.members);
  }

  visibleTo(member: Member): Workspace[] {
    return this.all().filter((workspace) => this.isVisibleTo(member, workspace));
  }

  /** Those that can be recovered, latest first. */
  deletedVisibleTo(member: Member): WorkspaceRecord[] {
    return this.records
      .inState('deleted')
      .filter(({ id }) => this.belongsTo(member, id))
      .sort((a, b) => (b.deletedAt ?? 0) - (a.deletedAt ?? 0));
  }

  findDeleted(member: Member, nameOrId: string): WorkspaceRecord | undefined {
    const key = nameOrId.trim().toLowerCase();
    return this.deletedVisibleTo(member).find(({ id, name }) => id === key || name === key);
  }

  /** To look at. A workspace that the member may not see is not found, just like one that does not exist. */
  get(member: Member, name: string): Workspace {
    const workspace = this.byName.get(name.trim().toLowerCase());
    if (workspace && this.isVisibleTo(member, workspace)) return workspace;
    const deleted = this.findDeleted(member, name);
    if (deleted) {
      const until = new Date(recoverableUntil(deleted, this.settings)).toISOString();
      throw new BerthError(
        'E_NOT_FOUND',
        `Workspace "${deleted.name}" ${hasExpired(deleted) ? 'has expired' : 'was deleted'}. Until ${until} a person can bring it back, in the console or with \`berth workspace recover ${deleted.name}\`.`,
      );
    }
    throw new BerthError(
      'E_NOT_FOUND',
      `There is no workspace "${name.slice(0, 60)}" for you. list_workspaces shows yours.`,
    );
  }

  /** To work in: change its files, run or stop something in it. */
  getToChange(member: Member, name: string): Workspace {
    const workspace = this.get(member, name);
    if (hasRole(member, 'member')) return workspace;
    throw new BerthError('E_DENIED', 'A viewer cannot change a workspace. An owner can give you the member role.');
  }

  /** To decide about: share or delete it. That is for its creator and for owners. */
  getToManage(member: Member, name: string): Workspace {
    const workspace = this.getToChange(member, name);
    this.requireManager(member, workspace);
    return workspace;
  }

  requireManager(member: Member, { id, name }: { id: string; name: string }): void {
    if (this.mayManage(member, id)) return;
    throw new BerthError('E_DENIED', `Only an owner or the creator of "${name}" can do this. Ask one of them.`);
  }

  mayManage(member: Member, id: string): boolean {
    return hasRole(member, 'owner') || (hasRole(member, 'member') && this.records.find(id)?.creatorId === member.id);
  }

  defaultNameFor({ scope, defaultWorkspace }: Caller): string {
    return defaultWorkspace ?? scope.workspaces?.[0] ?? DEFAULT_WORKSPACE;
  }

  /** The workspace that an agent's call is for. */
  pick(caller: Caller, name?: string): Workspace {
    const { member, scope } = caller;
    const workspace = this.get(member, name ?? this.defaultNameFor(caller));
    if (!scope.workspaces || scope.workspaces.includes(workspace.name)) return workspace;
    throw new BerthError(
      'E_DENIED',
      `This connection reaches only ${scope.workspaces.join(', ')}. Name one of those, or ask for a wider token.`,
    );
  }

  /** Makes a stored workspace reachable. */
  admit(record: WorkspaceRecord): Workspace {
    const settings = inheritedSettings(record, this.records.memberById(record.creatorId), this.settings);
    if (JSON.stringify(settings) !== JSON.stringify(record.settings)) this.records.update(record.id, { settings });
    return this.add(disposableWorkspace({ ...record, settings }, this.settings));
  }

  /** Makes a workspace unreachable at once, and resolves when it has stopped. */
  dismiss(workspace: Workspace): Promise<void> {
    if (this.byName.get(workspace.name) === workspace) this.byName.delete(workspace.name);
    return workspace.retire();
  }

  /** Returns the names of those left running, because processes run in them. */
  async close(): Promise<string[]> {
    const names = await Promise.all(
      this.all().map(async (each) => ((await each.release().catch(() => true)) ? [each.name] : [])),
    );
    return names.flat();
  }

  private belongsTo(member: Member, id: string): boolean {
    return hasRole(member, 'owner') || this.records.includes(id, member.id);
  }

  private add(definition: WorkspaceDefinition): Workspace {
    const { runtime, hooks, log } = this;
    const spec = sandboxSpec(definition);
    const workspace = new Workspace(definition, spec, { runtime, hooks, log });
    this.byName.set(definition.name, workspace);
    return workspace;
  }
}
