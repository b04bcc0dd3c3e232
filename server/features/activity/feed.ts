import { gistOf } from '../../kernel/audit/gist.ts';
import type { EventLog } from '../../kernel/event-log.ts';
import { Changes } from '../../kernel/http/long-poll.ts';
import type { Steps } from '../../lib/steps.ts';
import type { Activity, FollowedProcess } from './activity.ts';
import { withoutCredentials } from './shown.ts';

const MAX_CALLS = 200;
const MAX_CHARACTERS = 1024 * 1024;

export type Row = Omit<Activity, 'summary' | 'exitCode'> & { exitCode?: number | null };

declare module '../../kernel/event-log.ts' {
  interface StoredEventMap {
    call: { row: Row; followed?: FollowedProcess };
  }
}

const INTERRUPTED = 'The server stopped before this call had ended.';

interface Entry {
  cursor: number;
  /** A call is kept as JSON, which has a known size and retains no part of a large result. */
  json: string;
  /** Made at the first reading, so that neither calls nor further readers pay for redacting it. */
  shown?: Activity;
  isOver: boolean;
  /** Set while the end of its command is not known. */
  followed?: FollowedProcess;
}

function shownOf(json: string): Activity {
  const call = withoutCredentials<Omit<Activity, 'summary'>>(JSON.parse(json));
  return { ...call, summary: gistOf(call.input) };
}

/** One workspace's recent calls, which outlast a restart. The whole record is the audit log. */
export class Feed {
  readonly changes = new Changes();
  /** The latest change is last. */
  private readonly calls = new Map<string, Entry>();
  private characters = 0;

  constructor(
    private readonly workspaceId: string,
    private readonly eventLog: EventLog,
  ) {
    for (const { row, followed } of eventLog.read(workspaceId, 'call')) {
      const cutOff = { status: 'interrupted', result: INTERRUPTED, progress: undefined, paused: undefined } as const;
      this.hold(row.result === undefined ? { ...row, ...cutOff } : row, followed);
    }
  }

  record(row: Row, followed = row.process?.status === 'running' ? row.process : undefined): void {
    this.hold(row, followed);
    this.eventLog.put(this.workspaceId, 'call', row.id, { row, followed });
    for (const [id, { isOver }] of this.calls) {
      if (this.calls.size <= MAX_CALLS && this.characters <= MAX_CHARACTERS) break;
      // A call that waits or runs stays, so that later calls cannot hide what a resume would let through.
      if (!isOver || id === row.id) continue;
      this.drop(id);
      this.eventLog.remove(this.workspaceId, 'call', id);
    }
  }

  /** The commands that were still going when their calls ended, by the call's id. */
  followed(): [string, FollowedProcess][] {
    return [...this.calls].flatMap(([id, { followed }]) =>
      followed ? [[id, followed] as [string, FollowedProcess]] : [],
    );
  }

  /** With `isFinal`, the command is followed no further. */
  updateProcess(id: string, process: FollowedProcess, isFinal: boolean): void {
    const entry = this.calls.get(id);
    if (!entry?.followed || (!isFinal && entry.followed.status === process.status)) return;
    this.record({ ...JSON.parse(entry.json), process, exitCode: process.exitCode }, isFinal ? undefined : process);
  }

  /** The calls that changed after `cursor`. */
  *since(cursor = 0): Steps<Activity[]> {
    const from = cursor > this.changes.cursor ? 0 : cursor;
    const shown: Activity[] = [];
    for (const entry of [...this.calls.values()].filter((each) => each.cursor > from)) {
      entry.shown ??= shownOf(entry.json);
      shown.push(entry.shown);
      yield;
    }
    return shown;
  }

  private hold(row: Row, followed: FollowedProcess | undefined): void {
    const json = JSON.stringify({ ...row, exitCode: row.exitCode ?? undefined });
    this.drop(row.id);
    this.calls.set(row.id, { cursor: this.changes.advance(), json, isOver: row.result !== undefined, followed });
    this.characters += json.length;
  }

  private drop(id: string): void {
    this.characters -= this.calls.get(id)?.json.length ?? 0;
    this.calls.delete(id);
  }
}

/** Every workspace's feed. */
export class Feeds {
  private readonly byWorkspace = new Map<string, Feed>();

  constructor(private readonly eventLog: EventLog) {}

  of(workspaceId: string): Feed {
    const feed = this.byWorkspace.get(workspaceId) ?? new Feed(workspaceId, this.eventLog);
    this.byWorkspace.set(workspaceId, feed);
    return feed;
  }

  forget(workspaceId: string): void {
    this.byWorkspace.delete(workspaceId);
  }
}
