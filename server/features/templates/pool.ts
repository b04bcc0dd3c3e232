import type { Logger } from 'pino';
import { sandboxPart, type TemplateSettings } from '../../kernel/settings/workspaces.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../lib/explain-error.ts';
import { MB } from '../../lib/sizes.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/time.ts';
import type { Builds, GoodBuild } from './builds/builds.ts';
import { preparedTemplates } from './recipe.ts';
import type { TemplatesSettings } from './settings.ts';
import type { Spares } from './spares.ts';

/** After a hand-over the next copy waits this long, so that it does not slow the new workspace's first calls. */
const REFILL_PAUSE_MS = 1000;
/** A copy that has waited longer is still whole, and only slower to answer its first call. */
const LONGEST_WAIT_MS = 7 * DAY_MS;
const RETRY_PAUSE_MS = { first: 5000, longest: 30 * MINUTE_MS };
/** Starts a login shell, and has git look at the copied files, both of which the first command would else wait for. */
const WARM_UP = { command: '[ ! -d .git ] || git update-index -q --refresh', waitMs: 40_000, timeoutMs: 30_000 };
const OVER_BUDGET = 'The pools have reached their budget, BERTH_POOL_COPIES or BERTH_POOL_DISK_MB.';

interface Dependencies {
  settings: TemplatesSettings;
  log: Logger;
  database: Database;
  workspaces: Workspaces;
  spares: Spares;
  builds: Builds;
}

interface Share {
  name: string;
  template: TemplateSettings;
  build: GoodBuild;
  /** How many copies the budget leaves it. */
  size: number;
}

/** Keeps running copies of builds. It makes, starts or removes one at a time. */
export class Pool {
  private readonly warm = new WeakSet<Workspace>();
  private readonly failures = new Map<string, { message: string; pauseMs: number; retryAt: number }>();
  private readonly closing = new AbortController();
  private working: Promise<void> | undefined;
  private pause: NodeJS.Timeout | undefined;

  constructor(private readonly deps: Dependencies) {}

  /** The copies that could be handed over now, oldest first. */
  readyCopies(name: string, template: TemplateSettings, build: GoodBuild): Workspace[] {
    return this.copiesOf({ name, template, build }).flatMap(({ id }) => this.warmCopy(id) ?? []);
  }

  /** Why a template's pool is short, unless it is only being filled. */
  problemOf(name: string): string | undefined {
    const share = this.shares().find((each) => each.name === name);
    if (!share) return undefined;
    return this.failures.get(name)?.message ?? (share.size < share.template.pool ? OVER_BUDGET : undefined);
  }

  refillSoon(): void {
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.review();
    }, REFILL_PAUSE_MS).unref();
  }

  review(): void {
    this.working ??= this.work()
      .catch((err) => this.deps.log.warn({ err }, 'The pools could not be reviewed'))
      .finally(() => {
        this.working = undefined;
      });
  }

  /** The copies' files stay, and the next start runs them again. */
  async close(): Promise<void> {
    const { workspaces } = this.deps;
    this.closing.abort();
    await this.working;
    const running = this.all().flatMap(({ id }) => workspaces.byId(id) ?? []);
    await Promise.allSettled(running.map((copy) => workspaces.dismiss(copy)));
  }

  private async work(): Promise<void> {
    // One that could not be removed waits for the next review.
    const discarded = new Set<string>();
    while (!this.closing.signal.aborted && !this.pause) {
      const shares = this.shares();
      const kept = new Set(shares.flatMap((share) => this.copiesOf(share).slice(0, share.size)).map(({ id }) => id));
      const surplus = this.all().find(({ id }) => !kept.has(id) && !discarded.has(id));
      if (surplus) {
        discarded.add(surplus.id);
        await this.deps.spares.discard(surplus.id);
        continue;
      }
      const ready = ({ name, template, build }: Share): number => this.readyCopies(name, template, build).length;
      const [short] = shares
        .filter((share) => ready(share) < share.size && !this.deps.builds.isAwaited(share.name))
        .filter(({ name }) => Date.now() >= (this.failures.get(name)?.retryAt ?? 0))
        .sort((a, b) => ready(a) - ready(b));
      if (!short) return;
      await this.addTo(short);
    }
  }

  private async addTo(share: Share): Promise<void> {
    const { spares, workspaces, log } = this.deps;
    const { name, template, build } = share;
    const stopped = this.copiesOf(share).find(({ id }) => !this.warmCopy(id));
    let copy = stopped && (workspaces.byId(stopped.id) ?? workspaces.addSpare(stopped, 'pool'));
    try {
      if (copy) await this.warmUp(copy);
      else {
        copy = spares.begin('pool', name, template, build.files.overrides);
        await this.fill(copy, build);
      }
      // A daemon that dies at once would otherwise be started again without end.
      if (!copy.isLinked) throw new Error('A copy stopped as soon as it had started.');
      this.warm.add(copy);
      for (const hook of workspaces.hooks) hook.awaitsFirstCall?.(copy, LONGEST_WAIT_MS);
      this.failures.delete(name);
    } catch (error) {
      if (copy) await spares.discard(copy.id);
      if (this.closing.signal.aborted) return;
      const { message } = explainError(error, log);
      const earlier = this.failures.get(name)?.pauseMs;
      const pauseMs = earlier ? Math.min(earlier * 2, RETRY_PAUSE_MS.longest) : RETRY_PAUSE_MS.first;
      this.failures.set(name, { message, pauseMs, retryAt: Date.now() + pauseMs });
      log.warn({ template: name, reason: message }, "A template's pool could not be filled");
    }
  }

  private async fill(copy: Workspace, build: GoodBuild): Promise<void> {
    const { spares, workspaces, database } = this.deps;
    await copy.whileUnstarted(() => spares.copy(build.files, copy, this.closing.signal));
    await this.warmUp(copy);
    await Promise.all(workspaces.hooks.map((hook) => hook.copied?.(copy)));
    database.transaction(() => {
      workspaces.records.update(copy.id, { state: 'spare' });
      database.prepare('INSERT INTO template_copies VALUES (?, ?)').run(copy.id, build.id);
    })();
  }

  private async warmUp(copy: Workspace): Promise<void> {
    this.warm.delete(copy);
    await copy.call('processes.run', WARM_UP, { signal: this.closing.signal });
  }

  private warmCopy(id: string): Workspace | undefined {
    const copy = this.deps.workspaces.byId(id);
    return copy && this.warm.has(copy) && copy.isLinked ? copy : undefined;
  }

  /** Deals the budget out a copy at a time, so that one large pool does not leave the others empty. */
  private shares(): Share[] {
    const { settings, builds } = this.deps;
    const shares = [...preparedTemplates(settings)].flatMap(([name, template]) => {
      const build = template.pool > 0 ? builds.good(name) : undefined;
      return build ? { name, template, build, size: 0 } : [];
    });
    let copies = settings.BERTH_POOL_COPIES;
    let bytes = settings.BERTH_POOL_DISK_MB * MB;
    for (let round = 0; shares.some(({ template }) => round < template.pool); round++) {
      for (const share of shares) {
        const each = share.build.bytes ?? 0;
        if (round >= share.template.pool || copies === 0 || each > bytes) continue;
        share.size++;
        copies--;
        bytes -= each;
      }
    }
    return shares;
  }

  /** A copy that was started with other settings is none of them. */
  private copiesOf({ name, template, build }: Omit<Share, 'size'>): WorkspaceRecord[] {
    const settings = JSON.stringify(sandboxPart(template));
    return this.all().filter(
      (copy) => copy.template === name && copy.buildId === build.id && JSON.stringify(copy.settings) === settings,
    );
  }

  private all(): (WorkspaceRecord & { buildId: number })[] {
    const rows = this.deps.database
      .prepare<[], { id: string; buildId: number }>(
        'SELECT workspace_id AS id, build_id AS buildId FROM template_copies ORDER BY rowid',
      )
      .all();
    return rows.flatMap(({ id, buildId }) => {
      const record = this.deps.workspaces.records.find(id);
      return record?.state === 'spare' ? { ...record, buildId } : [];
    });
  }
}
