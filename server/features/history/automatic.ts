import type { Logger } from 'pino';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { type Call, type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { Events } from '../../kernel/events.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../lib/explain-error.ts';
import type { History } from './history.ts';
import { describeCall } from './labels.ts';
import type { NewCheckpoint } from './model.ts';
import type { ScanOptions } from './scanner.ts';
import type { HistorySettings } from './settings.ts';

const LULL_MS = 2000;
/** A changing call this long after its caller's last one waits for a checkpoint: a person may have edited meanwhile. */
const PAUSE_MS = 1000;
/** From this many files on, the scanner stays through a burst's pauses, because loading its cache would double a scan. */
const FILES_WORTH_LINGERING = 2000;
const LONGEST_LINGER_MS = 60_000;
/** Between background checkpoints, a workspace waits this many times as long as the last one took. */
const REST_FACTOR = 10;

/**
 * Commands that often destroy recent work. They wait for a checkpoint even without a pause. If one is missed here, only
 * what was written since the last pause is at risk.
 */
const DESTRUCTIVE_COMMAND =
  /\brm\s+(-\S+\s+){0,5}(-[a-z]*r|--recursive|\S*\*)|\s-delete\b|\bgit\s+(clean|restore|reset\s+--hard|checkout\s+(--|-f|\.))/i;

export interface Problem {
  at: string;
  message: string;
}

interface Burst {
  /** False while the next changing call has to wait for a checkpoint. */
  hasStart: boolean;
  /** The checkpoint that calls wait for, while it is being taken. */
  gate?: Promise<void>;
  /** When each caller's last changing call began to run. */
  startedAt: Map<string, number>;
  /** After a failed checkpoint, a pause is no reason for another until then. */
  retryAt: number;
  /** In the last checkpoint. */
  files: number;
  running: number;
  lastCallAt: number;
  /** The time of the first changing call since the last checkpoint. */
  unsavedSince?: number;
  restUntil: number;
  /** The last changing call, as a label names it. */
  lastCall: string;
  author: string;
  timer?: NodeJS.Timeout;
}

interface Dependencies {
  settings: HistorySettings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
  events: Events;
  masking: Masking;
}

/** Takes checkpoints around bursts of changing calls. docs/reference/checkpoints.md states the rule. */
export class AutomaticCheckpoints {
  private readonly bursts = new Map<Workspace, Burst>();
  private readonly problems = new Map<string, Problem & { isTold: boolean }>();
  private readonly burstMs: number;
  private isClosed = false;

  constructor(
    private readonly deps: Dependencies,
    private readonly history: History,
  ) {
    this.burstMs = deps.settings.BERTH_HISTORY_BURST_SECONDS * 1000;
    deps.events.on('checkpoint.saved', ({ id }) => this.problems.delete(id));
  }

  readonly step: CallStep = async (call, next) => {
    const { workspace, tool } = call;
    if (!workspace) return next();
    const isChanging = !tool.annotations.readOnlyHint && !tool.leavesFiles && tool.group !== 'history';
    if (isChanging && this.history.restoring(workspace)) await this.history.restoring(workspace);
    const burst = isChanging && this.deps.settings.BERTH_HISTORY_AUTOMATIC ? this.join(workspace, call) : undefined;
    if (burst?.gate) {
      call.task.progress = 'Waiting for a checkpoint of the workspace.';
      await burst.gate;
      call.task.progress = undefined;
    }
    burst?.startedAt.set(call.caller.id, performance.now());
    const result = await next();
    if (burst) this.leave(workspace, burst, call);
    const problem = this.problems.get(workspace.id);
    if (!problem || problem.isTold) return result;
    problem.isTold = true;
    return withNotice(
      result,
      `An automatic checkpoint failed, so recent changes may not be undoable: ${problem.message}`,
    );
  };

  /** Scans ahead of the first changing call, whose checkpoint then has little left to do, and reports any failure. */
  anticipate(workspace: Workspace, lingerMs: number): void {
    if (!this.deps.settings.BERTH_HISTORY_AUTOMATIC) return;
    this.history.scanAhead(workspace, { staysAsleep: true, lingerMs }).catch(() => {});
  }

  /** Why the last automatic checkpoint failed, if it did. */
  problemOf({ id }: Workspace): Problem | undefined {
    const problem = this.problems.get(id);
    return problem && { at: problem.at, message: problem.message };
  }

  forget(workspace: Workspace): void {
    clearTimeout(this.bursts.get(workspace)?.timer);
    this.bursts.delete(workspace);
    this.problems.delete(workspace.id);
  }

  close(): void {
    this.isClosed = true;
    for (const workspace of this.bursts.keys()) this.forget(workspace);
  }

  private join(workspace: Workspace, call: Call): Burst {
    const author = authorOf(call);
    const fresh = { hasStart: false, running: 0, lastCallAt: 0, restUntil: 0, lastCall: call.tool.name, author };
    const burst: Burst = this.bursts.get(workspace) ?? { ...fresh, startedAt: new Map(), retryAt: 0, files: 0 };
    this.bursts.set(workspace, burst);
    burst.running++;
    if (!workspace.isLinked && !burst.gate) burst.hasStart = false;
    if (!burst.gate && (!burst.hasStart || followsPause(burst, call) || isSweeping(call))) {
      const details = { label: `Before ${this.describe(workspace, call)}`, author, startsBurst: !burst.hasStart };
      burst.gate = this.takeBefore(workspace, burst, { kind: 'automatic', ...details }).then(() => {
        burst.gate = undefined;
      });
    }
    return burst;
  }

  private leave(workspace: Workspace, burst: Burst, call: Call): void {
    burst.running--;
    burst.lastCallAt = performance.now();
    burst.unsavedSince ??= burst.lastCallAt;
    burst.lastCall = this.describe(workspace, call);
    burst.author = authorOf(call);
    // Only the first unsaved call sets the timer, because the timer checks the time again when it fires.
    if (burst.unsavedSince === burst.lastCallAt) this.schedule(workspace, burst);
  }

  private describe({ id }: Workspace, call: Call): string {
    return describeCall(call, this.deps.masking.inWorkspace(id));
  }

  /** The next checkpoint is due at a lull, after a burst's length without one, or at the burst's end. */
  private dueAt({ lastCallAt, unsavedSince, restUntil }: Burst): number {
    if (unsavedSince === undefined) return lastCallAt + this.burstMs;
    const wanted = Math.min(lastCallAt + LULL_MS, unsavedSince + this.burstMs);
    return Math.min(Math.max(wanted, restUntil), lastCallAt + this.burstMs);
  }

  private schedule(workspace: Workspace, burst: Burst): void {
    clearTimeout(burst.timer);
    if (this.bursts.get(workspace) !== burst) return;
    burst.timer = setTimeout(() => this.onTimer(workspace, burst), this.dueAt(burst) - performance.now()).unref();
  }

  private async onTimer(workspace: Workspace, burst: Burst): Promise<void> {
    const now = performance.now();
    if (now < this.dueAt(burst)) return this.schedule(workspace, burst);
    const isOver = now >= burst.lastCallAt + this.burstMs || !workspace.isLinked;
    // A call that still runs keeps the burst, and sets the timer when it ends.
    if (isOver && burst.running === 0) this.bursts.delete(workspace);
    await this.takeAfter(workspace, burst, isOver);
    burst.restUntil = performance.now() + REST_FACTOR * (performance.now() - now);
    if (!isOver) this.schedule(workspace, burst);
  }

  /** Settles once the workspace may change. */
  private async takeBefore(workspace: Workspace, burst: Burst, details: NewCheckpoint): Promise<void> {
    burst.unsavedSince = undefined;
    const startedAt = performance.now();
    try {
      const { mode, homeMode } = await workspace.call('history.modeIfEmpty', {});
      // The start counts as taken even if this fails, because a retry would fail too and slow every call.
      burst.hasStart = true;
      if (mode === undefined) await this.take(workspace, burst, details);
      else
        this.history
          .createEmpty(workspace, { mode, homeMode }, details)
          .catch((error) => this.report(workspace, error));
    } catch (error) {
      burst.retryAt = performance.now() + REST_FACTOR * (performance.now() - startedAt);
      this.report(workspace, error);
    }
  }

  private async takeAfter(workspace: Workspace, burst: Burst, isLast: boolean): Promise<void> {
    const details: NewCheckpoint = { kind: 'automatic', label: `After ${burst.lastCall}`, author: burst.author };
    burst.unsavedSince = undefined;
    try {
      if (workspace.isLinked) await this.take(workspace, burst, details, { staysAsleep: true, isLast });
    } catch (error) {
      if (workspace.isLinked) this.report(workspace, error);
    }
    // A stopped workspace's files do not change, so the checkpoint can wait for the next changing call.
    if (!workspace.isLinked) burst.hasStart = false;
  }

  private async take(workspace: Workspace, burst: Burst, details: NewCheckpoint, options?: ScanOptions): Promise<void> {
    const lingerMs = burst.files >= FILES_WORTH_LINGERING ? Math.min(this.burstMs, LONGEST_LINGER_MS) : undefined;
    burst.files = (await this.history.create(workspace, details, { ...options, lingerMs })).files;
    burst.retryAt = 0;
  }

  private report(workspace: Workspace, error: unknown): void {
    if (this.isClosed || this.deps.workspaces.byId(workspace.id) !== workspace) return;
    const { code, message } = explainError(error, this.deps.log);
    this.problems.set(workspace.id, { at: new Date().toISOString(), message, isTold: false });
    this.deps.log.warn({ workspace: workspace.name, reason: message }, 'An automatic checkpoint failed');
    this.deps.audit.record({ event: 'checkpoint.failed', workspace: workspace.name, outcome: code, detail: message });
  }
}

export function authorOf({ caller }: Pick<Call, 'caller'>): string {
  return `${caller.member.name}/${caller.name}`;
}

/** Counted from the last call's start, so that an edit made during a long command is saved too. */
function followsPause({ startedAt, retryAt }: Burst, { caller }: Call): boolean {
  const now = performance.now();
  return now >= retryAt && now - (startedAt.get(caller.id) ?? Number.NEGATIVE_INFINITY) >= PAUSE_MS;
}

function isSweeping({ tool, input, subjects }: Call): boolean {
  if (tool.sweeps) return tool.sweeps(input);
  return subjects.commands?.some((command) => DESTRUCTIVE_COMMAND.test(command.slice(0, 10_000))) ?? false;
}
