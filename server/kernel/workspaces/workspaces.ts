import type { Logger } from 'pino';
import { OperatorError } from '../../lib/operator-error.ts';
import type { Masking } from '../masking/masking.ts';
import type { Settings } from '../settings/settings.ts';
import type { Database } from '../store/database.ts';
import {
  configuredWorkspaces,
  disposableWorkspace,
  inheritedSettings,
  sandboxSpec,
  type WorkspaceDefinition,
} from './definition.ts';
import { type WorkspaceRecord, WorkspaceRecords } from './records.ts';
import type { Runtime } from './runtime.ts';
import { Workspace, type WorkspaceHooks } from './workspace.ts';

/** Every workspace that is not deleted. A spare is found by its id alone. It checks no access: that is for the guard. */
export class Workspaces {
  readonly records: WorkspaceRecords;
  readonly hooks: WorkspaceHooks[] = [];
  private readonly byName = new Map<string, Workspace>();
  private readonly withId = new Map<string, Workspace>();

  constructor(
    private readonly settings: Settings,
    database: Database,
    readonly runtime: Runtime,
    private readonly masking: Masking,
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

  all(): Workspace[] {
    return [...this.byName.values()];
  }

  byId(id: string): Workspace | undefined {
    return this.withId.get(id);
  }

  named(name: string): Workspace | undefined {
    return this.byName.get(name);
  }

  /** Makes a stored workspace reachable. */
  admit(record: WorkspaceRecord): Workspace {
    const settings = inheritedSettings(record, this.records.memberById(record.creatorId), this.settings);
    if (JSON.stringify(settings) !== JSON.stringify(record.settings)) this.records.update(record.id, { settings });
    const earlier = this.withId.get(record.id);
    const workspace = this.add(disposableWorkspace({ ...record, settings }, this.settings));
    if (earlier?.definition.spare) workspace.succeed(earlier);
    return workspace;
  }

  /** `admit` later gives it a name and a member, with its sandbox still running. */
  addSpare(record: WorkspaceRecord, spare: NonNullable<WorkspaceDefinition['spare']>): Workspace {
    const definition = disposableWorkspace(record, this.settings);
    return this.add({ ...definition, spare, settings: { ...definition.settings, idle_minutes: 0 } });
  }

  /** Makes a workspace unreachable at once, and resolves when it has stopped. */
  dismiss(workspace: Workspace): Promise<void> {
    if (this.byName.get(workspace.name) === workspace) this.byName.delete(workspace.name);
    if (this.withId.get(workspace.id) === workspace) this.withId.delete(workspace.id);
    return workspace.retire();
  }

  /** Returns the names of those left running, because processes run in them. */
  async close(): Promise<string[]> {
    const names = await Promise.all(
      this.all().map(async (each) => ((await each.release().catch(() => true)) ? [each.name] : [])),
    );
    return names.flat();
  }

  private add(definition: WorkspaceDefinition): Workspace {
    const { runtime, hooks, masking, log } = this;
    const spec = sandboxSpec(definition);
    const workspace = new Workspace(definition, spec, { runtime, hooks, masking, log });
    if (!definition.spare) this.byName.set(definition.name, workspace);
    this.withId.set(definition.id, workspace);
    return workspace;
  }
}
