import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { HOUR_MS, MINUTE_MS } from '../../lib/time.ts';
import { type Channels, nameOf, SERVER_WEBHOOK } from './channels.ts';
import { type Progress, type Queue, type Queued, SERVER_LANE } from './queue.ts';
import type { Failure, Sender } from './sender.ts';
import type { NoticesSettings } from './settings.ts';

/** About a day in all. */
const RETRY_DELAYS_MS = [1000, 5000, 30_000, 2 * MINUTE_MS, 10 * MINUTE_MS, ...[1, 3, 8, 12].map((n) => n * HOUR_MS)];
/** A member's channel gets only these, if the server's webhook can take over. */
const ATTEMPTS_BEFORE_FALLBACK = 4;
const PAUSE_AFTER_FAULT_MS = MINUTE_MS;

interface Dependencies {
  settings: NoticesSettings;
  workspaces: Workspaces;
  log: Logger;
}

/** Delivers what is queued, at least once. Each channel has a lane, so that a slow one holds up no other. */
export class Courier {
  private readonly closing = new AbortController();
  private readonly busy = new Set<string>();
  /** Emits a notice's id after each attempt. */
  private readonly attempts = new EventEmitter();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly deps: Dependencies,
    private readonly parts: { queue: Queue; channels: Channels; sender: Sender },
  ) {}

  /** Starts on all that is due, and sets a timer for the rest. */
  wake(): void {
    if (this.closing.signal.aborted) return;
    clearTimeout(this.timer);
    const idle = this.parts.queue.lanes().filter(({ lane }) => !this.busy.has(lane));
    const now = Date.now();
    const nextAt = Math.min(...idle.map(({ dueAt }) => dueAt).filter((dueAt) => dueAt > now));
    if (nextAt < Infinity) this.timer = setTimeout(() => this.wake(), Math.min(nextAt - now, HOUR_MS)).unref();
    for (const { lane, dueAt } of idle) if (dueAt <= now) void this.deliverNext(lane);
  }

  /** How a notice stands once it has been tried, or else after `waitMs`. */
  async outcomeOf(notice: Queued, waitMs: number): Promise<Queued> {
    const signal = AbortSignal.timeout(Math.max(0, Math.floor(waitMs)));
    let latest = notice;
    while (latest.status === 'queued' && latest.attempts === 0 && !signal.aborted) {
      await once(this.attempts, notice.id, { signal }).catch(() => {});
      latest = this.parts.queue.find(notice.id) ?? latest;
    }
    return latest;
  }

  close(): void {
    clearTimeout(this.timer);
    this.closing.abort();
  }

  private async deliverNext(lane: string): Promise<void> {
    const { queue } = this.parts;
    const { signal } = this.closing;
    this.busy.add(lane);
    try {
      const notice = queue.nextDue(lane);
      const progress = notice && (await this.attempt(notice));
      if (signal.aborted) return;
      if (notice && progress) {
        queue.update(notice.id, progress);
        this.attempts.emit(notice.id);
      }
    } catch (error) {
      if (!signal.aborted) this.deps.log.warn({ err: error }, 'Notices are not being delivered');
      await delay(PAUSE_AFTER_FAULT_MS, undefined, { ref: false });
    }
    this.busy.delete(lane);
    setImmediate(() => this.wake());
  }

  private async attempt(notice: Queued): Promise<Progress> {
    const { channels, sender } = this.parts;
    const { signal } = this.closing;
    const member = this.deps.workspaces.records.memberById(notice.memberId);
    const channel = notice.lane === SERVER_LANE ? undefined : channels.of(notice.memberId);
    if (member && channel) {
      const failure = await sender.toMember(member, channel, notice, signal);
      return failure
        ? this.after(failure, notice)
        : { ...notice, status: 'sent', sentTo: nameOf(channel), problem: null };
    }
    // The server's webhook is shared, so it says whom a notice is for. These two kinds name the member already.
    const isNamed = notice.kind === 'approval' || notice.kind === 'call';
    const title = isNamed ? notice.title : `For ${member?.name}: ${notice.title}`;
    const failure = await sender.toServerWebhook({ ...notice, title }, signal);
    if (failure) return this.after(failure, { ...notice, lane: SERVER_LANE });
    return { ...notice, status: 'sent', sentTo: SERVER_WEBHOOK };
  }

  private after({ problem, mayPass, pauseMs = 0 }: Failure, notice: Queued): Progress {
    const { settings, log } = this.deps;
    const attempts = notice.attempts + 1;
    // A test is of one channel, and its answer is wanted now.
    if (notice.kind === 'test') return { ...notice, status: 'failed', attempts, problem };
    const canFallBack = notice.lane !== SERVER_LANE && settings.BERTH_WEBHOOK_URL !== undefined;
    if (canFallBack && (!mayPass || attempts >= ATTEMPTS_BEFORE_FALLBACK || pauseMs > MINUTE_MS))
      return { ...notice, lane: SERVER_LANE, attempts: 0, dueAt: 0, problem };
    const waitMs = mayPass ? RETRY_DELAYS_MS[notice.attempts] : undefined;
    if (waitMs)
      return { ...notice, attempts, problem, dueAt: Date.now() + Math.max(waitMs, Math.min(pauseMs, HOUR_MS)) };
    if (!this.closing.signal.aborted) log.warn(`A notice was not delivered. ${problem}`);
    return { ...notice, status: 'failed', attempts, problem };
  }
}
