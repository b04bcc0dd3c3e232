import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { TemplateSettings } from '../../../kernel/settings/workspaces.ts';
import type { WorkspaceRecord } from '../../../kernel/workspaces/records.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { MINUTE_MS } from '../../../lib/time.ts';
import { preparedTemplates, recipeOf } from '../recipe.ts';
import type { Revision } from '../repository.ts';
import type { TemplatesSettings } from '../settings.ts';
import type { Spares } from '../spares.ts';
import type { Builder } from './builder.ts';
import { type Build, type BuildReason, type BuildRecords, isOver } from './records.ts';

const BUILDS_AT_ONCE = 2;
const LONGEST_RETRY_PAUSE_MS = 24 * 60 * MINUTE_MS;

interface Dependencies {
  settings: TemplatesSettings;
  log: Logger;
  workspaces: Workspaces;
  spares: Spares;
  records: BuildRecords;
  builder: Builder;
}

export interface GoodBuild extends Build {
  files: WorkspaceRecord;
}

/** Decides when each prepared template is built, and which build its workspaces are copies of. */
export class Builds extends EventEmitter<{ reviewed: [] }> {
  private readonly running = new Map<string, { recipe: string; cancellation: AbortController }>();
  private readonly checkedAt = new Map<string, number>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();
  private isChecking = false;
  private isStarted = false;

  constructor(private readonly deps: Dependencies) {
    super();
    this.setMaxListeners(0);
  }

  start(): void {
    this.isStarted = true;
    this.review();
  }

  async close(): Promise<void> {
    this.isStarted = false;
    this.closing.abort();
    await Promise.all(this.underWay);
  }

  latest(name: string): Build | undefined {
    return this.deps.records.of(name)[0];
  }

  /** The last build that succeeded, unless the template now has another repository. */
  good(name: string): GoodBuild | undefined {
    const { settings, records, workspaces } = this.deps;
    const template = preparedTemplates(settings).get(name);
    const build = records.of(name).find(({ state }) => state === 'ready');
    const files = workspaces.records.find(build?.workspaceId ?? '');
    if (!template || !build || files?.state !== 'spare') return undefined;
    return build.recipe?.base === recipeOf(template, settings).base ? { ...build, files } : undefined;
  }

  /** Whether a new workspace should wait for the next build, because it would otherwise run the same set-up itself. */
  isAwaited(name: string): boolean {
    const latest = this.latest(name);
    if (!this.isStarted || !latest || isOver(latest) || latest.reason === 'retry') return false;
    return preparedTemplates(this.deps.settings).has(name) && (latest.reason !== 'request' || !this.good(name));
  }

  async settled(name: string, signal: AbortSignal): Promise<void> {
    while (this.isAwaited(name)) await once(this, 'reviewed', { signal });
  }

  /** Gives the build that is waiting or running, if there is one already. */
  request(name: string): Build {
    if (!this.isStarted)
      throw new BerthError('E_CONFLICT', 'Only a running server builds templates. Start it, and try again.');
    const latest = this.latest(name);
    if (!latest || isOver(latest)) this.deps.records.queue(name, 'request');
    this.review();
    return this.latest(name) as Build;
  }

  /** Takes note of what was seen at the tip of a template's branch. */
  sawTip(name: string, { locks }: Revision): void {
    const latest = this.latest(name);
    if (!latest || !isOver(latest) || latest.revision?.locks === locks) return;
    this.deps.records.queue(name, 'locks');
    this.review();
  }

  /** Queues, starts, cancels and clears away builds as the templates now require. It never throws. */
  review(): void {
    if (!this.isStarted) return;
    const { settings, records, log } = this.deps;
    try {
      const templates = preparedTemplates(settings);
      for (const [name, { recipe, cancellation }] of this.running) {
        const template = templates.get(name);
        if (!template || recipeOf(template, settings).whole !== recipe) cancellation.abort();
      }
      for (const name of records.templates()) this.tidy(name, templates.has(name));
      for (const [name, template] of templates) if (!this.running.has(name)) this.advance(name, template);
    } catch (error) {
      log.warn({ err: error }, 'The builds of templates could not be reviewed');
    }
    this.emit('reviewed');
  }

  private advance(name: string, template: TemplateSettings): void {
    const reason = this.reasonToBuild(name, template);
    if (reason) this.deps.records.queue(name, reason);
    const latest = this.latest(name) as Build;
    if (isOver(latest)) this.checkIfDue(latest, template);
    else if (this.running.size < BUILDS_AT_ONCE) this.run(latest, template);
  }

  private reasonToBuild(name: string, template: TemplateSettings): BuildReason | undefined {
    const { records, settings } = this.deps;
    const builds = records.of(name);
    const [latest] = builds;
    if (!latest) return 'first';
    if (!isOver(latest)) return undefined;
    if (latest.recipe?.whole !== recipeOf(template, settings).whole) return 'template';
    if (latest.state === 'ready') return this.good(name) ? undefined : 'lost';
    const retries = builds.findIndex(({ reason }) => reason !== 'retry');
    const doublings = retries === -1 ? builds.length : retries;
    const pauseMs = Math.min(
      settings.BERTH_PREBUILD_CHECK_MINUTES * MINUTE_MS * 2 ** doublings,
      LONGEST_RETRY_PAUSE_MS,
    );
    return pauseMs > 0 && Date.now() >= (latest.finishedAt ?? 0) + pauseMs ? 'retry' : undefined;
  }

  private run(build: Build, template: TemplateSettings): void {
    const { builder, settings } = this.deps;
    const recipe = recipeOf(template, settings).whole;
    const cancellation = new AbortController();
    const signal = AbortSignal.any([this.closing.signal, cancellation.signal]);
    const reason = build.recipe && build.recipe.whole !== recipe ? 'template' : build.reason;
    this.running.set(build.template, { recipe, cancellation });
    // If even its failure cannot be stored, the next timed review runs it again.
    const building = builder.build({ ...build, reason }, template, signal);
    this.track(building.finally(() => this.running.delete(build.template)).then(() => this.review()));
  }

  private checkIfDue({ template: name, finishedAt = 0 }: Build, template: TemplateSettings): void {
    const pauseMs = this.deps.settings.BERTH_PREBUILD_CHECK_MINUTES * MINUTE_MS;
    const dueAt = Math.max(finishedAt, this.checkedAt.get(name) ?? 0) + pauseMs;
    if (this.isChecking || !template.git_url || pauseMs === 0 || Date.now() < dueAt) return;
    this.isChecking = true;
    const checking = this.deps.builder.tipOf(name, template, this.closing.signal).finally(() => {
      this.isChecking = false;
      this.checkedAt.set(name, Date.now());
    });
    this.track(checking.then((tip) => tip && this.sawTip(name, tip)));
  }

  /** Removes the files of builds that are out of use, and then the records of a template that is no longer prepared. */
  private tidy(name: string, isPrepared: boolean): void {
    const { records, spares, workspaces } = this.deps;
    const goodId = this.good(name)?.id;
    for (const build of records.of(name)) {
      const files = workspaces.records.find(build.workspaceId ?? '');
      if (files?.state !== 'spare') {
        if (!isPrepared && !this.running.has(name)) records.remove(build);
      } else if (build.id !== goodId && !spares.isBeingCopied(files.id)) this.track(spares.discard(files.id));
    }
  }

  private track(work: Promise<unknown>): void {
    const report = (err: unknown): unknown =>
      this.closing.signal.aborted || this.deps.log.warn({ err }, "A template's build or check did not end well");
    const tracked = work.catch(report).finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
  }
}
