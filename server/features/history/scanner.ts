import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_LISTED_PROBLEMS, malformed, type ScanRules } from '../../../sandbox-image/protocol/history/frames.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { exchange } from './exchange.ts';
import { HOME_CACHES } from './home-caches.ts';
import type { Restored, ScanKind, Trees } from './model.ts';
import type { HistorySettings } from './settings.ts';
import type { StoreClient } from './store-thread.ts';

/** A scan may send this many times the store's limit, because the store compresses and deduplicates what it gets. */
const SENT_PER_STORED_BYTE = 20;
/** The scan before a restore is not held to the limit, so it may send this much however small the limit is. */
const LEAST_SENT_TO_RESTORE = 2 ** 30;
/** One scan of the home folder may send this share of the limit, so that it cannot crowd out the workspace's files. */
const HOME_SHARE = 0.25;
/** After a home folder could not be stored, automatic checkpoints go without it for this long. */
const HOME_RETRY_MS = 60 * 60_000;
const OLDER_DAEMON = 'This workspace has run since before an upgrade, and has to be stopped once first.';

const scanAnswer = z.object({ root: z.string().regex(/^[0-9a-f]{64}$/), knowsHome: z.boolean().optional() });
const restoreAnswer = z.object({
  problems: z.array(z.string().transform((text) => text.slice(0, 500))).max(MAX_LISTED_PROBLEMS),
  problemCount: z.int().min(0),
});

export interface ScanOptions {
  signal?: AbortSignal;
  /** Fails rather than wake a workspace that has stopped. */
  staysAsleep?: boolean;
  /** This scan ends a burst, so the scanner need not wait for more work. */
  isLast?: boolean;
  /** How long the scanner stays ready for the next scan, if longer than usual. */
  lingerMs?: number;
  /** Stores what it finds even past the limit, so that a full store prevents no restore. */
  mayOverdraw?: boolean;
}

export interface Coverage {
  whole?: boolean;
  /** Fails rather than go without the home folder. */
  needsHome?: boolean;
  /** Somebody asked for it, so the home folder is tried even if that failed a moment ago. */
  isAsked?: boolean;
}

export type Outcome = Pick<Restored, 'written' | 'removed' | 'problems' | 'problemCount'>;

class StaleCache extends Error {}

/** The server's side of a workspace's scanner. The caller runs one thing at a time for each workspace. */
export class Scanner {
  private readonly closing = new AbortController();
  private readonly homeRetryAt = new WeakMap<Workspace, number>();

  constructor(private readonly deps: { settings: HistorySettings; log: Logger }) {
    setMaxListeners(0, this.closing.signal);
  }

  /** Scans all that a checkpoint holds. Trouble with the home folder does not keep an ordinary one from being taken. */
  async scanAll(
    workspace: Workspace,
    store: StoreClient,
    { whole, needsHome, isAsked, ...options }: ScanOptions & Coverage,
  ): Promise<{ trees: Trees; homeProblem?: string }> {
    const scan = (kind: ScanKind, own?: ScanOptions): ReturnType<Scanner['scan']> =>
      this.scan(workspace, store, kind, { ...options, isLast: false, ...own });
    const isHomeVital = whole || needsHome;
    const triesHome = isHomeVital || isAsked || Date.now() >= (this.homeRetryAt.get(workspace) ?? 0);
    const { root: files, knowsHome } = await scan({}, { isLast: options.isLast && !triesHome });
    if (!knowsHome && isHomeVital) throw new BerthError('E_UNSUPPORTED', `${OLDER_DAEMON} Nothing was changed.`);
    if (!knowsHome) return { trees: { files }, homeProblem: OLDER_DAEMON };
    if (!triesHome) return { trees: { files } };
    const trees: Trees = { files, whole: whole ? (await scan({ whole })).root : undefined };
    try {
      const mayOverdraw = options.mayOverdraw && isHomeVital;
      trees.home = (await scan({ whole, inHome: true }, { isLast: options.isLast, mayOverdraw })).root;
      this.homeRetryAt.delete(workspace);
      return { trees };
    } catch (error) {
      const isCutShort = options.signal?.aborted || this.closing.signal.aborted || !workspace.isLinked;
      if (isHomeVital || isCutShort || !(error instanceof BerthError)) throw error;
      this.homeRetryAt.set(workspace, Date.now() + HOME_RETRY_MS);
      this.deps.log.warn({ workspace: workspace.name, reason: error.message }, 'A checkpoint lacks the home folder');
      return { trees, homeProblem: error.message };
    }
  }

  /** Brings the store up to date with one tree, and returns its hash. */
  async scan(
    workspace: Workspace,
    store: StoreClient,
    kind: ScanKind,
    options: ScanOptions,
    fresh = false,
  ): Promise<z.output<typeof scanAnswer>> {
    const { signal, staysAsleep, isLast, lingerMs, mayOverdraw } = options;
    if (staysAsleep && !workspace.isLinked)
      throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'The workspace has stopped.');
    const limit = this.deps.settings.BERTH_HISTORY_MB * 2 ** 20;
    let room = kind.inHome && !kind.whole && !mayOverdraw ? HOME_SHARE * limit : Number.POSITIVE_INFINITY;
    // Starts the store's thread while the workspace scans. If that fails, so do the calls below.
    store('isEmpty').catch(() => {});
    try {
      const answer = await exchange(workspace, {
        request: { action: 'scan', rules: this.rulesFor(kind), fresh, inHome: kind.inHome },
        answer: scanAnswer,
        signals: [signal, this.closing.signal],
        isLast,
        lingerMs,
        maxBytes: Math.max(SENT_PER_STORED_BYTE * limit, mayOverdraw ? LEAST_SENT_TO_RESTORE : 0),
        async receive(frames) {
          for (const { body } of frames) room -= body.length;
          if (room < 0) throw homeTooLarge(HOME_SHARE * limit);
          if (!(await store('receive', workspace.id, frames, mayOverdraw))) throw new StaleCache();
        },
      });
      if ((kind.whole || kind.inHome) && !answer.knowsHome) throw new BerthError('E_UNSUPPORTED', OLDER_DAEMON);
      if (await store('acceptScan', workspace.id, answer.root, kind)) return answer;
    } catch (error) {
      if (!(error instanceof StaleCache)) throw error;
    }
    if (fresh) throw malformed('a tree with parts missing');
    return this.scan(workspace, store, kind, options, true);
  }

  /** Has the workspace follow the store's plan with this key. */
  async carryOut(
    workspace: Workspace,
    store: StoreClient,
    { key, inHome, signal }: { key: string; inHome: boolean; signal?: AbortSignal },
  ): Promise<Outcome> {
    const answer = await exchange(workspace, {
      request: { action: inHome ? 'restoreHome' : 'restore' },
      answer: restoreAnswer,
      signals: [signal, this.closing.signal],
      maxBytes: 2 ** 20,
      supply: () => store('restoreBytes', key),
    });
    const plan = await store('endRestore', key);
    const problems = [...plan.problems, ...answer.problems].slice(0, MAX_LISTED_PROBLEMS);
    return {
      ...plan,
      problemCount: plan.problemCount + answer.problemCount,
      problems: inHome ? problems.map((problem) => `In the home folder: ${problem}`) : problems,
    };
  }

  close(): void {
    this.closing.abort();
  }

  private rulesFor({ whole, inHome }: ScanKind): ScanRules {
    if (whole) return { skipFolders: [], maxFileBytes: Number.MAX_SAFE_INTEGER, whole };
    const { BERTH_HISTORY_SKIP: skipFolders, BERTH_HISTORY_FILE_MB } = this.deps.settings;
    return { skipFolders, maxFileBytes: BERTH_HISTORY_FILE_MB * 2 ** 20, skipPaths: inHome ? HOME_CACHES : undefined };
  }
}

function homeTooLarge(bytes: number): BerthError {
  return new BerthError(
    'E_TOO_LARGE',
    `It has over ${bytes / 2 ** 20} MB of new files. Move downloads to ~/.cache; the operator can raise BERTH_HISTORY_MB.`,
  );
}
