import type { Logger } from 'pino';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import type { Caller, Member } from '../auth/caller.ts';
import type { Settings } from '../settings/schema.ts';
import { configuredWorkspaces, DEFAULT_WORKSPACE, sandboxSpec } from './definition.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { Workspace, type WorkspaceHooks } from './workspace.ts';

/** Every workspace, and who may see which. */
export class Workspaces {
  private readonly byName = new Map<string, Workspace>();
  private readonly hooks: WorkspaceHooks[] = [];

  constructor(
    settings: Settings,
    readonly runtime: Runtime,
    log: Logger,
  ) {
    for (const definition of configuredWorkspaces(settings)) {
      const spec = sandboxSpec(settings.BERTH_DATA_DIR, definition);
      this.byName.set(definition.name, new Workspace(definition, spec, { runtime, hooks: this.hooks, log }));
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

  isVisibleTo(_member: Member, _workspace: Workspace): boolean {
    return true;
  }

  /** A workspace that the member may not see is not found, just like one that does not exist. */
  get(member: Member, name: string): Workspace {
    const workspace = this.byName.get(name.trim().toLowerCase());
    if (workspace && this.isVisibleTo(member, workspace)) return workspace;
    throw new BerthError(
      'E_NOT_FOUND',
      `There is no workspace "${name.slice(0, 60)}" for you. list_workspaces shows yours.`,
    );
  }

  /** The workspace that an agent's call is for. */
  pick({ member, scope, defaultWorkspace }: Caller, name?: string): Workspace {
    const workspace = this.get(member, name ?? defaultWorkspace ?? scope.workspaces?.[0] ?? DEFAULT_WORKSPACE);
    if (!scope.workspaces || scope.workspaces.includes(workspace.name)) return workspace;
    throw new BerthError(
      'E_DENIED',
      `This connection reaches only ${scope.workspaces.join(', ')}. Name one of those, or ask for a wider token.`,
    );
  }

  /** Returns the names of those left running, because processes run in them. */
  async close(): Promise<string[]> {
    const names = await Promise.all(
      this.all().map(async (each) => ((await each.release().catch(() => true)) ? [each.name] : [])),
    );
    return names.flat();
  }
}
