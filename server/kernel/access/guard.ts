import type { Writable } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Events } from '../events.ts';
import { type Caller, hasRole, type Member } from '../identity/caller.ts';
import type { Credentials } from '../identity/credentials.ts';
import type { Settings } from '../settings/settings.ts';
import { DEFAULT_WORKSPACE, isListed } from '../workspaces/definition.ts';
import type { DiskUse } from '../workspaces/disk-use.ts';
import { hasExpired, recoverableUntil, type WorkspaceRecord } from '../workspaces/records.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Workspaces } from '../workspaces/workspaces.ts';
import { budgetProblem } from './budget.ts';
import type { Pause, Pauses } from './pauses.ts';
import { type Action, actionRefusal, scopeIncludes } from './rights.ts';
import { type Watch, Watcher } from './watcher.ts';

interface Dependencies {
  settings: Settings;
  credentials: Credentials;
  workspaces: Workspaces;
  pauses: Pauses;
  disk: DiskUse;
  events: Events;
}

/**
 * Decides for every door whether its principal may act on a workspace now, and ends what is open when the answer changes.
 * A workspace that someone may not see is not found, just like one that does not exist.
 */
export class Guard {
  private readonly watcher: Watcher;

  constructor(private readonly deps: Dependencies) {
    this.watcher = new Watcher(deps.events);
  }

  isVisibleTo(member: Member, workspace: Workspace): boolean {
    if (this.deps.workspaces.named(workspace.name) !== workspace) return false;
    const { disposable, settings } = workspace.definition;
    return disposable ? this.belongsTo(member, workspace.id) : isListed(member, settings.members);
  }

  visibleTo(member: Member): Workspace[] {
    return this.deps.workspaces.all().filter((workspace) => this.isVisibleTo(member, workspace));
  }

  /** Those that can be recovered, latest first. */
  deletedVisibleTo(member: Member): WorkspaceRecord[] {
    return this.deps.workspaces.records
      .inState('deleted')
      .filter(({ id }) => this.belongsTo(member, id))
      .sort((a, b) => (b.deletedAt ?? 0) - (a.deletedAt ?? 0));
  }

  findDeleted(member: Member, nameOrId: string): WorkspaceRecord | undefined {
    const key = nameOrId.trim().toLowerCase();
    return this.deletedVisibleTo(member).find(({ id, name }) => id === key || name === key);
  }

  workspaceToView(member: Member, name: string): Workspace {
    const workspace = this.deps.workspaces.named(name.trim().toLowerCase());
    if (workspace && this.isVisibleTo(member, workspace)) return workspace;
    const deleted = this.findDeleted(member, name);
    if (deleted) {
      const until = new Date(recoverableUntil(deleted, this.deps.settings)).toISOString();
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

  /** To change its files, or to run or stop something in it. */
  workspaceToChange(member: Member, name: string): Workspace {
    const workspace = this.workspaceToView(member, name);
    if (hasRole(member, 'member')) return workspace;
    throw new BerthError('E_DENIED', 'A viewer cannot change a workspace. An owner can give you the member role.');
  }

  /** To share or delete it, which is for its creator and for owners. */
  workspaceToManage(member: Member, name: string): Workspace {
    const workspace = this.workspaceToChange(member, name);
    this.requireManager(member, workspace);
    return workspace;
  }

  requireManager(member: Member, { id, name }: { id: string; name: string }): void {
    if (this.mayManage(member, id)) return;
    throw new BerthError('E_DENIED', `Only an owner or the creator of "${name}" can do this. Ask one of them.`);
  }

  mayManage(member: Member, id: string): boolean {
    if (hasRole(member, 'owner')) return true;
    return hasRole(member, 'member') && this.deps.workspaces.records.find(id)?.creatorId === member.id;
  }

  /**
   * Whether an agent's credential includes a workspace that its member sees. A name in its scope stands for the
   * workspace that had it then, and for a later one only if the same member made it.
   */
  reaches(caller: Caller, workspace: Workspace): boolean {
    const { member, workspaceIds } = caller;
    if (!this.isVisibleTo(member, workspace) || !scopeIncludes(caller, workspace.name)) return false;
    if (!workspaceIds || workspaceIds.includes(workspace.id)) return true;
    return this.deps.workspaces.records.find(workspace.id)?.creatorId === member.id;
  }

  reachableBy(caller: Caller): Workspace[] {
    return this.deps.workspaces.all().filter((workspace) => this.reaches(caller, workspace));
  }

  /** The workspace of this name, or the agent's default one. */
  workspaceFor(caller: Caller, name?: string): Workspace {
    const workspace = this.workspaceToView(caller.member, name ?? defaultWorkspaceName(caller));
    if (this.reaches(caller, workspace)) return workspace;
    if (scopeIncludes(caller, workspace.name)) {
      throw new BerthError(
        'E_DENIED',
        `This connection is for an earlier workspace named "${workspace.name}", and somebody else made this one. A person can allow it by setting the same scope again, with \`berth token scope\`.`,
      );
    }
    throw new BerthError(
      'E_DENIED',
      `This connection reaches only ${caller.scope.workspaces?.join(', ')}. Name one of those, or ask for a wider token.`,
    );
  }

  /** For what an agent left behind, such as a file link or a preview. It works only while its maker could make it again. */
  onBehalfOf(
    callerId: string,
    workspaceId: string,
    action: Action,
  ): { caller: Caller; workspace: Workspace } | undefined {
    const caller = this.deps.credentials.current({ id: callerId });
    const workspace = this.deps.workspaces.byId(workspaceId);
    const isAllowed = caller && workspace && this.reaches(caller, workspace) && !actionRefusal(caller, action);
    return isAllowed ? { caller, workspace } : undefined;
  }

  /** The pause that agents in this workspace have to wait out, if there is one. */
  pauseOf({ id }: Workspace): Pause | undefined {
    return this.deps.pauses.of(id);
  }

  /** For a change on an agent's behalf that cannot wait as a call does. */
  requireUnpaused(workspace: Workspace): void {
    if (!this.pauseOf(workspace)) return;
    throw new BerthError(
      'E_BUSY',
      'Agents are paused in this workspace, and so are their links. Try again once it is resumed.',
    );
  }

  /** For what adds files. */
  async requireRoom(workspace: Workspace): Promise<void> {
    const problem = await budgetProblem(this.deps.disk, workspace);
    if (problem) throw new BerthError('E_NO_SPACE', problem);
  }

  /** Returns the function that stops watching. */
  watch(watch: Watch): () => void {
    return this.watcher.add(watch);
  }

  /** Watches a response or socket until it closes, and destroys it if its access ends first. */
  watchConnection(connection: Writable, watch: Omit<Watch, 'end'>, isAnswered?: () => boolean): void {
    if (connection.destroyed) return;
    // Waits a turn, so that whoever ended their own access still gets the reply that says so.
    const end = (): void => void setImmediate(() => connection.writableEnded || isAnswered?.() || connection.destroy());
    connection.once('close', this.watch({ ...watch, end }));
  }

  private belongsTo(member: Member, id: string): boolean {
    return hasRole(member, 'owner') || this.deps.workspaces.records.includes(id, member.id);
  }
}

/** The workspace of a call that names none. */
export function defaultWorkspaceName({ scope, defaultWorkspace }: Caller): string {
  return defaultWorkspace ?? scope.workspaces?.[0] ?? DEFAULT_WORKSPACE;
}
