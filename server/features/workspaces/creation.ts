import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Actor, Member } from '../../kernel/identity/caller.ts';
import { defaultTemplateSettings, sandboxPart, type TemplateSettings } from '../../kernel/settings/workspaces.ts';
import type { DatabaseSync } from '../../kernel/store/database-sync.ts';
import { CREDENTIAL_FILES } from '../../kernel/workspaces/credential-files.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../lib/explain-error.ts';
import { type GitSource, parseGitUrl } from '../../lib/git-url.ts';
import { newId } from '../../lib/ids.ts';
import type { Handover } from '../handover/public.ts';
import { cloneRepository } from './clone.ts';
import { type CreationInput, isFork } from './creation-input.ts';
import type { Lifecycle } from './lifecycle.ts';
import { lifetimeMs, requireDiskQuota, requireFreeName, requireRoomForAnother } from './limits.ts';
import type { PreparedCopy } from './public.ts';
import type { WorkspacesSettings } from './settings.ts';
import { SETUP_STAGES, Setup, type SetupResult, type SetupStage, type SetupSteps } from './setup.ts';
import { chooseTemplate, configuredTemplate } from './templates.ts';

const STAGES_OF_A_COPY: SetupStage[] = ['configure', 'start'];
const WHOLE_FORK_NOTE =
  'It has the files, dependencies and home folder of its parent, less known credential files such as ~/.ssh and ~/.npmrc.';

interface Dependencies {
  settings: WorkspacesSettings;
  log: Logger;
  audit: AuditLog;
  databaseSync: DatabaseSync;
  workspaces: Workspaces;
  handover: Handover;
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
  /** How it got its files, and what it could not get. */
  note?: string;
}

interface Fork {
  source: Workspace;
  checkpoint?: string;
}

interface Plan {
  origin: Pick<WorkspaceRecord, 'template' | 'namedParent' | 'settings' | 'overrides' | 'source'>;
  template: TemplateSettings;
  repository?: GitSource;
  fork?: Fork;
  prepared?: PreparedCopy;
}

/** Creates disposable workspaces. If one cannot get its files, it is removed completely. */
export class Creation {
  offerPrepared: ((template: string, input: CreationInput) => PreparedCopy | undefined) | undefined;

  constructor(
    private readonly deps: Dependencies,
    private readonly lifecycle: Lifecycle,
    private readonly steps: SetupSteps,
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
    const spare = plan.prepared?.spare;
    const pending: WorkspaceRecord = {
      ...plan.origin,
      id: spare?.id ?? newId('ws'),
      name: input.name,
      state: 'creating',
      creatorId: member.id,
      createdAt: Date.now(),
      expiresAt: Date.now() + lifetime,
      deletedAt: null,
      setupFailure: null,
    };
    if (spare) workspaces.records.replaceSpare(pending);
    else workspaces.records.insert(pending);
    const workspace = workspaces.admit(pending);
    const entry = { member: member.name, workspace: pending.name };

    return this.lifecycle.whileCreating(pending.id, creator.signal, async (signal) => {
      const actor = { member, caller: creator.caller };
      const context = { template: plan.template, input, actor, signal, progress: creator.progress };
      const setup = new Setup(workspace, context, workspaces);
      try {
        this.deps.handover.write(pending, { description: input.description }, member.name);
        for (const other of creator.sharedWith ?? []) workspaces.records.share(pending.id, other.id);
        // Otherwise a power cut could put a used copy back in its pool.
        if (spare) await this.deps.databaseSync.sync();
        await this.steps.run(setup, await this.getFiles(plan, setup));
        signal.throwIfAborted();
        const record = workspaces.records.update(pending.id, {
          state: 'ready',
          expiresAt: Date.now() + lifetime,
          ...(setup.failure && { setupFailure: setup.failure }),
        });
        audit.record({ ...entry, event: 'workspace.created', detail: record.source ?? undefined });
        for (const hook of workspaces.hooks) await hook.created?.(setup.workspace);
        return { record, setup: setup.result, note: setup.notes.join('\n') || undefined };
      } catch (thrown) {
        await this.lifecycle.abandon(setup.workspace);
        const error = signal.aborted
          ? new BerthError('E_CONFLICT', `Creating "${pending.name}" was cancelled, and nothing of it is left.`)
          : explainError(thrown, log);
        audit.record({ ...entry, event: 'workspace.abandoned', outcome: error.code });
        throw error;
      } finally {
        setup.end();
      }
    });
  }

  private planFresh(input: CreationInput, member: Member): Plan {
    const name = chooseTemplate(member, input.template, this.deps.settings);
    const template = configuredTemplate(name, this.deps.settings) ?? defaultTemplateSettings(this.deps.settings);
    const address = input.git_url ?? template.git_url;
    const repository = address === undefined ? undefined : parseGitUrl(address);
    const source = repository ? [repository.url, repository.ref].filter(Boolean).join('#') : null;
    const isAsBuilt = name !== null && (input.devcontainer ?? template.devcontainer) === template.devcontainer;
    const prepared = isAsBuilt ? this.offerPrepared?.(name, input) : undefined;
    const overrides = this.deps.workspaces.records.find(prepared?.spare?.id ?? '')?.overrides ?? {};
    return {
      origin: { template: name, namedParent: null, settings: sandboxPart(template), overrides, source },
      template,
      repository,
      prepared,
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
    const {
      template = null,
      namedParent = source.name,
      overrides = {},
    } = this.deps.workspaces.records.find(source.id) ?? {};
    return {
      origin: {
        template,
        namedParent,
        settings: sandboxPart(source.definition.settings),
        overrides,
        source: `workspace ${source.name}${checkpoint ? ` at ${checkpoint.slice(0, 60)}` : ''}`,
      },
      template: configuredTemplate(template, this.deps.settings) ?? defaultTemplateSettings(this.deps.settings),
      fork: { source, checkpoint },
    };
  }

  /** Gets the files, and says which stages of set-up are still to run. */
  private async getFiles({ repository, fork, prepared }: Plan, setup: Setup): Promise<readonly SetupStage[]> {
    if (fork) return this.fork(fork, setup);
    if (prepared && (prepared.spare || (await setup.workspace.whileUnstarted(() => prepared.fill(setup))))) {
      return (await prepared.catchUp(setup)).mustInstall ? SETUP_STAGES : STAGES_OF_A_COPY;
    }
    // Even an empty workspace is started now, so that a bad image fails here.
    await setup.workspace.runningProcesses();
    if (repository) await cloneRepository(repository, setup);
    return SETUP_STAGES;
  }

  private async fork({ source, checkpoint }: Fork, setup: Setup): Promise<readonly SetupStage[]> {
    const { hooks, runtime, records } = this.deps.workspaces;
    const { workspace, context } = setup;
    const { signal } = context;
    for (const hook of hooks) hook.forked?.(workspace, source);
    context.progress?.('Copying files');
    if (checkpoint !== undefined) {
      const filler = hooks.find((hook) => hook.fill);
      if (!filler?.fill) throw new BerthError('E_UNSUPPORTED', 'This server keeps no history to fork from.');
      await workspace.runningProcesses();
      const { isWhole, note } = await filler.fill(workspace, { source, checkpoint, signal });
      setup.notes.push(note);
      return isWhole ? STAGES_OF_A_COPY : SETUP_STAGES;
    }
    const { unreadable } = await workspace.whileUnstarted(() =>
      runtime.storage.copy(source.spec, workspace.spec, { withoutInHome: CREDENTIAL_FILES, signal }),
    );
    await workspace.runningProcesses();
    await Promise.all(hooks.map((hook) => hook.copied?.(workspace, source)));
    setup.notes.push(WHOLE_FORK_NOTE);
    if (unreadable.length > 0)
      setup.notes.push(`${unreadable.length} could not be read and were left out, such as ${unreadable[0]}.`);
    const failure = records.find(source.id)?.setupFailure;
    if (failure) {
      records.update(workspace.id, { setupFailure: failure });
      setup.notes.push(`In the set-up of "${source.name}", ${failure}, and it was not run again.`);
    }
    return STAGES_OF_A_COPY;
  }
}
