import type { Logger } from 'pino';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Actor, Member } from '../../kernel/identity/caller.ts';
import {
  defaultTemplateSettings,
  sandboxPart,
  type TemplateSettings,
  workspaceName,
} from '../../kernel/settings/workspaces.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../lib/explain-error.ts';
import { type GitSource, gitUrl, parseGitUrl } from '../../lib/git-url.ts';
import { newId } from '../../lib/ids.ts';
import type { Lifecycle } from './lifecycle.ts';
import { lifetimeMs, requireDiskQuota, requireFreeName, requireRoomForAnother } from './limits.ts';
import { cloneRepository, type Preparation, runSetup, type SetupResult } from './preparation.ts';
import type { WorkspacesSettings } from './settings.ts';
import { chooseTemplate, configuredTemplate } from './templates.ts';

export const creationInput = {
  name: workspaceName,
  template: workspaceName.optional(),
  git_url: gitUrl.optional(),
  from_workspace: z.string().optional(),
  from_checkpoint: z.string().optional(),
  ttl_minutes: z.number().positive().optional(),
};
export type CreationInput = z.output<z.ZodObject<typeof creationInput>>;

interface Dependencies {
  settings: WorkspacesSettings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
}

export function isFork({ from_workspace, from_checkpoint }: CreationInput): boolean {
  return from_workspace !== undefined || from_checkpoint !== undefined;
}

export interface Creator extends Actor {
  /** Finds the workspace to fork among those that the creator reaches. */
  findSource(name: string | undefined): Workspace;
  sharedWith?: Member[];
  signal?: AbortSignal;
  progress?(message: string): void;
}

export interface Created {
  record: WorkspaceRecord;
  setup?: SetupResult;
  /** What the clone could not get. */
  note?: string;
}

interface Plan {
  origin: Pick<WorkspaceRecord, 'template' | 'namedParent' | 'settings' | 'source'>;
  template: TemplateSettings;
  repository?: GitSource;
  fork?: { source: Workspace; checkpoint?: string };
}

/** Creates disposable workspaces. If one cannot get its files, it is removed completely. */
export class Creation {
  constructor(
    private readonly deps: Dependencies,
    private readonly lifecycle: Lifecycle,
  ) {}

  async create(input: CreationInput, creator: Creator): Promise<Created> {
    const { settings, workspaces, audit, log } = this.deps;
    const { member } = creator;
    const plan = isFork(input) ? this.planFork(input, creator) : this.planFresh(input, member);
    const lifetime = lifetimeMs(input.ttl_minutes, plan.template.ttl_minutes, settings);
    // Nothing is awaited between these checks and the insert, so calls that race cannot both pass.
    requireFreeName(input.name, this.deps);
    requireRoomForAnother(member, this.deps);
    requireDiskQuota(member, this.deps);
    const pending: WorkspaceRecord = {
      ...plan.origin,
      id: newId('ws'),
      name: input.name,
      state: 'creating',
      creatorId: member.id,
      createdAt: Date.now(),
      expiresAt: Date.now() + lifetime,
      deletedAt: null,
    };
    workspaces.records.insert(pending);
    const workspace = workspaces.admit(pending);
    const entry = { member: member.name, workspace: pending.name };

    return this.lifecycle.whileCreating(pending.id, creator.signal, async (signal) => {
      const release = workspace.hold();
      try {
        for (const other of creator.sharedWith ?? []) workspaces.records.share(pending.id, other.id);
        const timeoutMinutes = plan.template.setup_timeout_minutes;
        const actor = { member, caller: creator.caller };
        const prepared = await this.prepare(plan, {
          workspace,
          actor,
          signal,
          timeoutMinutes,
          progress: creator.progress,
        });
        signal.throwIfAborted();
        const record = workspaces.records.update(pending.id, { state: 'ready', expiresAt: Date.now() + lifetime });
        audit.record({ ...entry, event: 'workspace.created', detail: record.source ?? undefined });
        return { record, ...prepared };
      } catch (thrown) {
        await this.lifecycle.abandon(workspace);
        const error = signal.aborted
          ? new BerthError('E_CONFLICT', `Creating "${pending.name}" was cancelled, and nothing of it is left.`)
          : explainError(thrown, log);
        audit.record({ ...entry, event: 'workspace.abandoned', outcome: error.code });
        throw error;
      } finally {
        release();
      }
    });
  }

  private planFresh(input: CreationInput, member: Member): Plan {
    const name = chooseTemplate(member, input.template, this.deps.settings);
    const template = configuredTemplate(name, this.deps.settings) ?? defaultTemplateSettings(this.deps.settings);
    const address = input.git_url ?? template.git_url;
    const repository = address === undefined ? undefined : parseGitUrl(address);
    const source = repository ? [repository.url, repository.ref].filter(Boolean).join('#') : null;
    return {
      origin: { template: name, namedParent: null, settings: sandboxPart(template), source },
      template,
      repository,
    };
  }

  private planFork(input: CreationInput, { findSource }: Creator): Plan {
    if (input.template !== undefined || input.git_url !== undefined) {
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        'A fork takes its files and settings from the workspace that it copies. Leave out template and git_url.',
      );
    }
    const source = findSource(input.from_workspace);
    this.lifecycle.requireCreated(source);
    const checkpoint = input.from_checkpoint;
    const { template = null, namedParent = source.name } = this.deps.workspaces.records.find(source.id) ?? {};
    return {
      origin: {
        template,
        namedParent,
        settings: sandboxPart(source.definition.settings),
        source: `workspace ${source.name}${checkpoint ? ` at ${checkpoint.slice(0, 60)}` : ''}`,
      },
      // Its set-up runs again, since a checkpoint leaves dependency folders out.
      template: configuredTemplate(template, this.deps.settings) ?? defaultTemplateSettings(this.deps.settings),
      fork: { source, checkpoint },
    };
  }

  private async prepare(
    { template, repository, fork }: Plan,
    preparation: Preparation,
  ): Promise<Omit<Created, 'record'>> {
    const { workspace, signal } = preparation;
    const { hooks } = this.deps.workspaces;
    if (fork) for (const hook of hooks) hook.forked?.(workspace, fork.source);
    // Even an empty workspace is started now, so that a bad image fails here.
    await workspace.runningProcesses();
    const note = repository && (await cloneRepository(repository, preparation));
    if (fork) {
      const filler = hooks.find((hook) => hook.fill);
      if (!filler?.fill) throw new BerthError('E_UNSUPPORTED', 'This server keeps no history, and so cannot fork.');
      preparation.progress?.('Copying files');
      await filler.fill(workspace, { ...fork, signal });
    }
    return { note, setup: template.setup ? await runSetup(template.setup, preparation) : undefined };
  }
}
