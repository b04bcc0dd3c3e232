import { setTimeout as delay } from 'node:timers/promises';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_WAIT_MS } from '../../../sandbox-image/protocol/limits.ts';
import type { ProcessState } from '../../../sandbox-image/protocol/processes.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { Events } from '../../kernel/events.ts';
import { isAwake } from '../../kernel/workspaces/awake.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { describeState } from '../processes/public.ts';
import { lastWordsOf, lineOf } from './excerpts.ts';
import { type Entry, isUnfinished, type Timelines } from './timeline.ts';

/** Between two questions, so that a workspace which answers at once, or not at all, costs little. */
const PAUSE_MS = 1000;
const OUTPUT_BYTES = 4000;
/** How much of a command both the daemon and an entry keep. */
const COMPARED_CHARACTERS = 100;
const STOPPED = 'cut off: its workspace stopped';
const CUT_OFF = 'its outcome is unknown: the server stopped';

interface Ending {
  outcome: string;
  hasFailed: boolean;
  output?: string;
}

interface Dependencies {
  workspaces: Workspaces;
  addresses: Addresses;
  events: Events;
}

export function endingOf(state: ProcessState, output: string, { endsByItself }: Entry): Ending {
  if (state.wasStopped) return { outcome: 'stopped on request', hasFailed: false, output };
  if (state.status === 'interrupted') return { outcome: STOPPED, hasFailed: endsByItself === true, output };
  return { outcome: describeState(state), hasFailed: state.exitCode !== 0 || state.timedOut, output };
}

/** Waits for the end of commands that outlast their calls, across restarts of the server too. It starts no workspace. */
export class Follower {
  private readonly closing = new AbortController();

  constructor(
    private readonly deps: Dependencies,
    private readonly timelines: Timelines,
  ) {}

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  /** Takes up what was unfinished when the server last stopped. */
  resume(): void {
    for (const workspace of this.deps.workspaces.all()) this.resumeIn(workspace);
  }

  async follow(workspace: Workspace, entry: Entry): Promise<void> {
    const { signal } = this.closing;
    let { processId } = entry;
    while (!signal.aborted) {
      let ending: Ending | undefined;
      try {
        if (!(await this.isRunning(workspace))) ending = { outcome: STOPPED, hasFailed: entry.endsByItself === true };
        else {
          processId ??= await this.findProcess(workspace, entry);
          ending = processId ? await this.waitFor(workspace, processId, entry) : { outcome: CUT_OFF, hasFailed: false };
        }
      } catch (error) {
        const isForgotten = error instanceof BerthError && error.code === 'E_NOT_FOUND';
        if (isForgotten) ending = { outcome: 'ended, and its workspace has forgotten how', hasFailed: false };
      }
      if (signal.aborted) return;
      if (ending) return this.finish(workspace, { ...entry, processId, isUnattended: true }, ending);
      await delay(PAUSE_MS, undefined, { ref: false });
    }
  }

  /** The notice is queued first: after a crash in between, its key keeps it from being sent twice. */
  finish(workspace: Workspace, entry: Entry, { outcome, hasFailed, output = '' }: Ending): void {
    const { workspaces, addresses, events } = this.deps;
    if (entry.notifies) {
      events.emit('notice', {
        kind: 'process',
        memberId: entry.notifies,
        workspace: workspaces.byId(workspace.id),
        title: `${hasFailed ? 'Failed' : 'Ended'} in ${workspace.name} (${outcome}): ${entry.what}`,
        detail: output,
        link: `${addresses.publicUrl}/console/workspaces/${workspace.name}/processes`,
        key: `process:${entry.key}`,
      });
    }
    this.timelines.of(workspace.id).put({
      ...entry,
      state: hasFailed ? 'failed' : 'over',
      outcome,
      output: hasFailed ? lastWordsOf(output) : undefined,
      endedAt: Date.now(),
    });
  }

  close(): void {
    this.closing.abort();
  }

  private resumeIn(workspace: Workspace): void {
    for (const entry of this.timelines.of(workspace.id).newestFirst().filter(isUnfinished)) {
      if (entry.state === 'held')
        this.finish(workspace, entry, { outcome: 'not run: the server stopped', hasFailed: false });
      else if (entry.kind === 'command' || entry.processId) void this.follow(workspace, entry);
      else this.finish(workspace, entry, { outcome: CUT_OFF, hasFailed: false });
    }
  }

  private async isRunning(workspace: Workspace): Promise<boolean> {
    const { workspaces } = this.deps;
    return workspaces.byId(workspace.id) === workspace && (await isAwake(workspaces, workspace));
  }

  /** The server stopped while the call still waited, so the id of its process never arrived. */
  private async findProcess(workspace: Workspace, entry: Entry): Promise<string | undefined> {
    const { processes } = await workspace.call('processes.list', {}, { signal: this.closing.signal });
    const timeline = this.timelines.of(workspace.id);
    const taken = new Set(timeline.newestFirst().map(({ processId }) => processId));
    const start = entry.what.slice(0, COMPARED_CHARACTERS);
    const found = processes.findLast(
      ({ id, command }) => !taken.has(id) && lineOf(command, (text) => text).slice(0, COMPARED_CHARACTERS) === start,
    );
    if (found) timeline.put({ ...entry, processId: found.id });
    return found?.id;
  }

  private async waitFor(workspace: Workspace, id: string, entry: Entry): Promise<Ending | undefined> {
    const input = { id, wait: { ms: MAX_WAIT_MS }, maxBytes: OUTPUT_BYTES, screen: false };
    const reading = await workspace.call('processes.read', input, { signal: this.closing.signal });
    return reading.status === 'running' ? undefined : endingOf(reading, reading.output, entry);
  }
}
