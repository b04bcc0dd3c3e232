import { availableParallelism } from 'node:os';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { sandboxPart, type TemplateSettings } from '../../kernel/settings/workspaces.ts';
import { disposableWorkspace, sandboxSpec } from '../../kernel/workspaces/definition.ts';
import { NEVER_HANDED_OVER, type WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { newId } from '../../lib/ids.ts';
import { Mutex } from '../../lib/mutex.ts';
import type { Preparation } from '../workspaces/public.ts';

/** More copies at once finish no sooner, and slow every other workspace's calls. Each keeps a processor busy. */
const COPIES_AT_ONCE = availableParallelism() > 2 ? 2 : 1;

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  preparation: Preparation;
}

/** Workspaces that are nobody's. One is `creating` until it is whole, so a start after a crash removes any other. */
export class Spares {
  private readonly lanes = new Mutex<number>();
  private copiesBegun = 0;
  /** The source of each copy that is under way or waits for its turn. */
  private readonly sources: string[] = [];

  constructor(private readonly deps: Dependencies) {}

  begin(
    kind: 'build' | 'pool',
    name: string,
    template: TemplateSettings,
    overrides: WorkspaceRecord['overrides'] = {},
  ): Workspace {
    const id = newId('ws');
    const record: WorkspaceRecord = {
      id,
      // No member's workspace can have a name with brackets.
      name: `${name} (${kind} ${id.slice(-8)})`,
      state: 'creating',
      creatorId: null,
      template: name,
      namedParent: null,
      settings: sandboxPart(template),
      overrides,
      setupFailure: null,
      source: null,
      createdAt: Date.now(),
      expiresAt: NEVER_HANDED_OVER,
      deletedAt: null,
    };
    this.deps.workspaces.records.insert(record);
    return this.deps.workspaces.addSpare(record, kind);
  }

  /** Gives a workspace that has not started the files of a build. */
  async copy(build: WorkspaceRecord, { spec }: Workspace, signal: AbortSignal): Promise<void> {
    const { workspaces, settings } = this.deps;
    const from = sandboxSpec(disposableWorkspace(build, settings));
    this.sources.push(build.id);
    try {
      const { unreadable } = await this.lanes.run(this.copiesBegun++ % COPIES_AT_ONCE, async () => {
        signal.throwIfAborted();
        return workspaces.runtime.storage.copy(from, spec, { signal });
      });
      if (unreadable.length === 0) return;
      throw new BerthError(
        'E_CONFLICT',
        `The template's build cannot be copied, because its set-up left ${unreadable[0]} unreadable. An owner can change the set-up.`,
      );
    } finally {
      this.sources.splice(this.sources.indexOf(build.id), 1);
    }
  }

  isBeingCopied(id: string): boolean {
    return this.sources.includes(id);
  }

  /** A whole spare stops being one before this returns its promise. It never throws. */
  async discard(id: string): Promise<void> {
    const { workspaces, preparation } = this.deps;
    const record = workspaces.records.find(id);
    if (record?.expiresAt !== NEVER_HANDED_OVER) return;
    await preparation.discard(workspaces.byId(id) ?? workspaces.addSpare(record, 'pool'));
  }

  /** Drops the spares whose files are gone, as after a backup was restored. */
  async dropLost(): Promise<void> {
    const { records, runtime } = this.deps.workspaces;
    const spares = records.inState('spare');
    if (spares.length === 0) return;
    const stored = new Set((await runtime.storage.list()).map(({ id }) => id));
    for (const { id } of spares) if (!stored.has(id)) await this.discard(id);
  }
}
