import type { EventLog } from '../../kernel/event-log.ts';
import type { ToolGroup } from '../../kernel/identity/tool-groups.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/time.ts';

/** Something that was done in a workspace. Its texts are short, and have none of the workspace's secrets. */
export interface Entry {
  key: string;
  kind: 'command' | 'call' | 'job' | 'service';
  /** A token without this group is not shown the entry. */
  group: ToolGroup;
  what: string;
  /** Entries of one kind and subject are tries at the same thing. */
  subject: string;
  by?: string;
  startedAt: number;
  endedAt?: number;
  /** `held`: it waits for an approval, or for the end of a pause. */
  state: 'held' | 'running' | 'over' | 'failed';
  outcome?: string;
  /** The end of what a failed command printed. */
  output?: string;
  processId?: string;
  /** No call was waiting for it when it ended, so nobody may have seen how. */
  isUnattended?: boolean;
  /** Unlike a server, so that being cut off is a failure. */
  endsByItself?: boolean;
  /** The member who is told of its end. */
  notifies?: string;
  /** A failure that was tried again, or that a person dismissed. */
  isSettled?: boolean;
}

declare module '../../kernel/event-log.ts' {
  interface StoredEventMap {
    timeline: Entry;
    used: number;
  }
}

const KEPT = 40;
/** Beyond `KEPT`, for each: those that go on, and failures. */
const MOST_UNFINISHED = 200;
const MOST_FAILURES = 10;
const FAILURE_SHOWN_MS = 7 * DAY_MS;

export function isUnfinished({ state }: Entry): boolean {
  return state === 'held' || state === 'running';
}

/** What happened lately in one workspace. */
export class Timeline {
  /** The latest change is last. */
  private readonly entries = new Map<string, Entry>();
  lastUsedAt: number | undefined;
  private storedUseAt = 0;

  constructor(
    private readonly workspaceId: string,
    private readonly eventLog: EventLog,
  ) {
    for (const entry of eventLog.read(workspaceId, 'timeline')) this.entries.set(entry.key, entry);
    [this.lastUsedAt] = eventLog.read(workspaceId, 'used');
  }

  markUsed(): void {
    this.lastUsedAt = Date.now();
    if (this.lastUsedAt - this.storedUseAt < MINUTE_MS) return;
    this.storedUseAt = this.lastUsedAt;
    this.eventLog.put(this.workspaceId, 'used', 'used', this.lastUsedAt);
  }

  get(key: string): Entry | undefined {
    return this.entries.get(key);
  }

  put(entry: Entry): void {
    this.entries.delete(entry.key);
    this.store(entry);
    this.prune();
  }

  /** The latest to start or end is first. */
  newestFirst(): Entry[] {
    const timeOf = (entry: Entry): number => entry.endedAt ?? entry.startedAt;
    return [...this.entries.values()].reverse().sort((a, b) => timeOf(b) - timeOf(a));
  }

  /** Those that nobody may have seen, and the last command's. An agent that saw a failure and went on has dealt with it. */
  failures(): Entry[] {
    const all = this.newestFirst();
    const lastCommand = all.find(({ kind }) => kind === 'command');
    return all.filter(
      (entry) =>
        entry.state === 'failed' &&
        !entry.isSettled &&
        (entry.isUnattended || entry === lastCommand) &&
        (entry.endedAt ?? 0) > Date.now() - FAILURE_SHOWN_MS,
    );
  }

  settle(matches: (entry: Entry) => boolean): void {
    for (const entry of this.entries.values())
      if (entry.state === 'failed' && !entry.isSettled && matches(entry)) this.store({ ...entry, isSettled: true });
  }

  private store(entry: Entry): void {
    this.entries.set(entry.key, entry);
    this.eventLog.put(this.workspaceId, 'timeline', entry.key, entry);
  }

  /** Later commands push out neither what goes on nor a failure that is still shown. */
  private prune(): void {
    if (this.entries.size <= KEPT) return;
    const all = this.newestFirst();
    const kept = new Set([
      ...all.slice(0, KEPT),
      ...all.filter(isUnfinished).slice(0, MOST_UNFINISHED),
      ...this.failures().slice(0, MOST_FAILURES),
    ]);
    for (const { key } of all.filter((entry) => !kept.has(entry))) {
      this.entries.delete(key);
      this.eventLog.remove(this.workspaceId, 'timeline', key);
    }
  }
}

export class Timelines {
  private readonly byWorkspace = new Map<string, Timeline>();

  constructor(private readonly eventLog: EventLog) {}

  of(workspaceId: string): Timeline {
    const timeline = this.byWorkspace.get(workspaceId) ?? new Timeline(workspaceId, this.eventLog);
    this.byWorkspace.set(workspaceId, timeline);
    return timeline;
  }

  forget(workspaceId: string): void {
    this.byWorkspace.delete(workspaceId);
  }
}
