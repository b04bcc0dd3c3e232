import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { ForgeConfig } from '../../../../sandbox-image/protocol/git.ts';
import type { Actor, Member } from '../../../kernel/identity/caller.ts';
import type { Members } from '../../../kernel/identity/members.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { Broker } from '../../broker/public.ts';
import { sshAliasesOf } from '../repository/address.ts';
import type { ConnectionAccess } from './access.ts';
import type { Connection } from './connection.ts';

interface Dependencies {
  members: Members;
  broker: Broker;
  access: ConnectionAccess;
}

interface Written {
  content: string;
  path: Promise<string>;
}

/** Sets git up for the commands of one agent or person. They get a pass that names them, and never a token. */
export class GitEnvironment {
  /** Each member's configuration, by workspace. */
  private readonly written = new WeakMap<Workspace, Map<string, Written>>();

  constructor(private readonly deps: Dependencies) {}

  async variablesFor(workspace: Workspace, actor: Actor): Promise<Record<string, string>> {
    const forges = this.forgesOf(workspace, actor.member);
    if (forges.length === 0) return {};
    try {
      const path = await this.write(workspace, actor.member, forges);
      return { GIT_CONFIG_SYSTEM: path, BERTH_GIT_PASS: this.deps.broker.passFor(workspace, actor) };
    } catch (error) {
      this.forget(workspace);
      // A full disk or an older daemon must not keep commands from running.
      if (error instanceof BerthError && error.code !== 'E_WORKSPACE_UNAVAILABLE') return {};
      throw error;
    }
  }

  /** Has the files written again, in case the workspace has lost them. */
  forget(workspace: Workspace): void {
    this.written.delete(workspace);
  }

  private write(workspace: Workspace, { id: memberId }: Member, forges: ForgeConfig[]): Promise<string> {
    const content = JSON.stringify(forges);
    const byMember = this.written.get(workspace) ?? new Map<string, Written>();
    const known = byMember.get(memberId);
    if (known?.content === content) return known.path;
    const path = workspace.call('git.configure', { memberId, forges }).then((reply) => reply.path);
    this.written.set(workspace, byMember.set(memberId, { content, path }));
    return path;
  }

  private forgesOf(workspace: Workspace, member: Member): ForgeConfig[] {
    const { access } = this.deps;
    const used = access.usedBy(member, workspace);
    const all = [...used, ...access.withheldFrom(member, workspace)];
    return all
      .filter((each) => all.find(({ url }) => url === each.url) === each)
      .map((each) => ({
        url: each.url,
        aliases: sshAliasesOf(each),
        author: this.authorOf(member, each),
        refusal: used.includes(each) ? undefined : access.explainLack(member, workspace, { site: each }),
      }));
  }

  /** Whoever uses another's connection commits under their own name, so that the history does not credit its holder. */
  private authorOf(member: Member, { holder, account: { name, email } }: Connection): ForgeConfig['author'] {
    if (holder.id === member.id) return { name, email };
    return { name: member.name, email: this.deps.members.byId(member.id)?.email ?? email };
  }
}
