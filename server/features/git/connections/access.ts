import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import { type Caller, hasRole, type Member } from '../../../kernel/identity/caller.ts';
import type { Members } from '../../../kernel/identity/members.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import type { RepositoryAddress } from '../repository/address.ts';
import { type Connection, covers, labelOf, mayUse, type Site } from './connection.ts';
import type { Connections } from './store.ts';

interface Dependencies {
  members: Members;
  workspaces: Workspaces;
  guard: Guard;
}

/**
 * Says which connections a workspace has. Its processes share one user, so it has a connection only if everyone who
 * works in it may use that one, or if the connection's member has lent it to the workspace.
 */
export class ConnectionAccess {
  constructor(
    private readonly deps: Dependencies,
    private readonly connections: Connections,
  ) {}

  of(workspace: Workspace): Connection[] {
    const all = this.connections.all().filter(({ holder }) => hasRole(holder, 'member'));
    const workers = all.length > 0 ? this.workersIn(workspace) : [];
    const isEveryones = (connection: Connection): boolean =>
      workers.length > 0 && workers.every((member) => mayUse(member, connection));
    return all.filter((each) => this.isLent(each, workspace) || isEveryones(each));
  }

  /** What a member's agents and terminals use in a workspace, their own first. */
  usedBy(member: Member, workspace: Workspace): Connection[] {
    const isOwn = ({ holder }: Connection): number => Number(holder.id === member.id);
    return this.of(workspace)
      .filter((each) => mayUse(member, each) || this.isLent(each, workspace))
      .sort((a, b) => isOwn(b) - isOwn(a));
  }

  /** What a member may use elsewhere but not here, because others work here too. */
  withheldFrom(member: Member, workspace: Workspace): Connection[] {
    const held = new Set(this.of(workspace).map(({ id }) => id));
    return this.connections.all().filter((each) => mayUse(member, each) && !held.has(each.id));
  }

  /** The connection for a repository. One that may write is preferred. */
  find(member: Member, workspace: Workspace, { site, path }: RepositoryAddress): Connection | undefined {
    const fitting = this.usedBy(member, workspace).filter((each) => each.url === site.url && covers(each, path));
    return fitting.find(({ readOnly }) => !readOnly) ?? fitting[0];
  }

  choose(member: Member, workspace: Workspace, address: RepositoryAddress, need: 'read' | 'write'): Connection {
    const connection = this.find(member, workspace, address);
    if (!connection) throw new BerthError('E_DENIED', this.explainLack(member, workspace, address));
    if (need === 'read' || !connection.readOnly) return connection;
    throw new BerthError(
      'E_DENIED',
      `Nothing can be pushed: ${labelOf(connection)} is limited to reading. ${connection.holder.name} can change that on the console's Git page.`,
    );
  }

  /** Why a member has no credential for a forge or one of its repositories, and what to do about it. */
  explainLack(member: Member, workspace: Workspace, { site, path }: { site: Site; path?: string }): string {
    const isThere = ({ url }: Connection): boolean => url === site.url;
    const held = this.usedBy(member, workspace).find(isThere);
    const withheld = this.withheldFrom(member, workspace).find(
      (each) => isThere(each) && (!path || covers(each, path)),
    );
    if (withheld) {
      return `Berth does not use ${labelOf(withheld)} in "${workspace.name}", because others work there too. Use a workspace of your own, or ${withheld.holder.name} can lend it, on the console's Git page or with \`berth git lend ${withheld.name} ${workspace.name}\`.`;
    }
    if (held) {
      const list = held.repositories.slice(0, 10).join(', ');
      return `${path} gets no credential: ${labelOf(held)} is limited to ${list}. ${held.holder.name} can add it on the console's Git page.`;
    }
    return `${member.name} has no git connection to ${site.url}. They can add one on the console's Git page, or with \`berth git add ${site.url}\`.`;
  }

  /** Whether the caller's member has a connection, or reaches a workspace that was lent one. */
  isConnected(caller: Caller): boolean {
    const { workspaces, guard } = this.deps;
    const reaches = (id: string): boolean => {
      const workspace = workspaces.byId(id);
      return workspace !== undefined && guard.reaches(caller, workspace);
    };
    return this.connections.all().some((each) => mayUse(caller.member, each) || each.lentTo.some(reaches));
  }

  private isLent({ lentTo, holder }: Connection, workspace: Workspace): boolean {
    return lentTo.includes(workspace.id) && this.deps.guard.isVisibleTo(holder, workspace);
  }

  /** The members who can run commands in it. An owner, who sees every workspace, counts only where no list leaves them out. */
  private workersIn(workspace: Workspace): Member[] {
    const { members, workspaces } = this.deps;
    const able = members.all().filter((member) => hasRole(member, 'member'));
    const { disposable, settings } = workspace.definition;
    if (disposable) return able.filter(({ id }) => workspaces.records.includes(workspace.id, id));
    const listed = able.filter(({ name }) => settings.members?.includes(name) ?? true);
    return listed.length > 0 ? listed : able.filter((member) => hasRole(member, 'owner'));
  }
}
