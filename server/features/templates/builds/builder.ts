import type { Logger } from 'pino';
import type { AuditLog } from '../../../kernel/audit/log.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import type { TemplateSettings } from '../../../kernel/settings/workspaces.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../../lib/explain-error.ts';
import type { GitReaders, Reading } from '../../git/public.ts';
import { cloneRepository, Setup, type SetupCommand, type SetupSteps } from '../../workspaces/public.ts';
import { recipeOf, repositoryOf } from '../recipe.ts';
import { beginReading, type Revision, readRevision, readTip } from '../repository.ts';
import type { Spares } from '../spares.ts';
import type { Build, BuildRecords } from './records.ts';

const MOST_OUTPUT = 128 * 1024;

interface Dependencies {
  settings: Settings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
  setupSteps: SetupSteps;
  gitReaders: GitReaders;
  spares: Spares;
  records: BuildRecords;
}

interface Order {
  name: string;
  template: TemplateSettings;
  signal: AbortSignal;
  onOutput?(command: SetupCommand, output: string): void;
}

/** Runs a template's set-up in a workspace that is nobody's. */
export class Builder {
  /** What the builds that run now have printed, by command. */
  private readonly printed = new Map<number, Map<SetupCommand, string>>();

  constructor(private readonly deps: Dependencies) {}

  outputOf(build: Build): string {
    const printed = this.printed.get(build.id);
    if (!printed) return this.deps.records.outputOf(build);
    const sections = [...printed].map(([{ name }, output]) => `==> ${name}\n${output.trimEnd()}`.trimEnd());
    return sections.join('\n').slice(-MOST_OUTPUT);
  }

  /** Stores how it went. A build that is cancelled stays unfinished, and so is run again. */
  async build({ id, template: name, reason }: Build, template: TemplateSettings, signal: AbortSignal): Promise<void> {
    const { records, workspaces, settings, audit, log } = this.deps;
    const recipe = recipeOf(template, settings);
    const build: Build = { id, template: name, reason, recipe, state: 'running', workspaceId: null };
    build.startedAt = Date.now();
    records.save(build);
    const printed = new Map<SetupCommand, string>();
    this.printed.set(id, printed);
    const end = (changes: Partial<Build>, alongside?: () => void): void => {
      records.save({ ...build, ...changes, finishedAt: Date.now() }, this.outputOf(build), alongside);
      audit.record({ event: 'template.built', detail: name, outcome: changes.failure ? 'failed' : 'ok' });
    };
    try {
      const order = { name, template, signal, onOutput: printed.set.bind(printed) };
      const failure = await this.inSpare(order, async (setup) => {
        await this.setUp(setup, build);
        if (setup.notes.length > 0) printed.set({ name: 'notes', command: '' }, setup.notes.join('\n'));
        if (setup.failure) return setup.failure;
        const { workspace } = setup;
        await workspaces.dismiss(workspace);
        const bytes = await workspaces.runtime.storage.measure(workspace.spec, signal);
        signal.throwIfAborted();
        const workspaceId = workspace.id;
        end({ state: 'ready', workspaceId, bytes }, () => workspaces.records.update(workspaceId, { state: 'spare' }));
        return undefined;
      });
      if (failure) end({ state: 'failed', failure });
    } catch (error) {
      if (signal.aborted) return;
      const [cause = ''] = explainError(error, log).message.split('\n');
      end({ state: 'failed', failure: cause.replace(', so no workspace was created', '') });
    } finally {
      this.printed.delete(id);
    }
  }

  async tipOf(name: string, template: TemplateSettings, signal: AbortSignal): Promise<Revision | undefined> {
    const repository = repositoryOf(template);
    return repository && this.inSpare({ name, template, signal }, (setup) => readTip(repository, setup));
  }

  private async setUp(setup: Setup, build: Build): Promise<void> {
    const repository = repositoryOf(setup.context.template);
    await setup.workspace.runningProcesses();
    if (repository) {
      await cloneRepository(repository, setup);
      // Every copy would lack them, and nobody would be told.
      if (setup.notes.length > 0) setup.failure = 'some submodules or LFS files could not be fetched';
      build.revision = await readRevision(setup);
    }
    await this.deps.setupSteps.run(setup, ['configure', 'system', 'install']);
  }

  /** The workspace is removed afterwards, unless `work` has made it a spare. */
  private async inSpare<Result>({ name, ...order }: Order, work: (setup: Setup) => Promise<Result>): Promise<Result> {
    const { spares, workspaces, gitReaders } = this.deps;
    const workspace = spares.begin('build', name, order.template);
    let reading: Reading | undefined;
    try {
      reading = beginReading(gitReaders, workspace.id, order.template, true);
      // It is held awake for all its life.
      return await work(new Setup(workspace, { ...order, env: reading?.env }, workspaces));
    } finally {
      reading?.end();
      if (workspaces.records.find(workspace.id)?.state !== 'spare') await spares.discard(workspace.id);
    }
  }
}
