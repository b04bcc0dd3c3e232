import { processState } from '../../../sandbox-image/protocol/processes.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { gistOf } from '../../kernel/audit/gist.ts';
import { type Mask, summarise } from '../../kernel/audit/summary.ts';
import type { Call } from '../../kernel/calls/call.ts';
import type { EventLog } from '../../kernel/event-log.ts';
import type { Events } from '../../kernel/events.ts';
import type { ToolGroup } from '../../kernel/identity/tool-groups.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Happening } from '../../kernel/notice.ts';
import type { Tool, ToolInput, ToolResult } from '../../kernel/tools/tool.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { lineOf } from './excerpts.ts';
import { endingOf, type Follower } from './follower.ts';
import { authorOf } from './handover.ts';
import type { Entry, Timelines } from './timeline.ts';

/** Changes to files are left out: git and checkpoints tell of those. */
const TOLD_GROUPS: ToolGroup[] = ['processes', 'history', 'git', 'notion'];

interface Dependencies {
  masking: Masking;
  guard: Guard;
  events: Events;
  eventLog: EventLog;
}

/** Typing into a process or stopping it is part of that process's entry. */
function isTold({ group, annotations, refersTo }: Tool): boolean {
  return TOLD_GROUPS.includes(group) && !annotations.readOnlyHint && !(group === 'processes' && refersTo);
}

/** Puts calls and happenings on their workspace's timeline. */
export class Recorder {
  constructor(
    private readonly deps: Dependencies,
    private readonly timelines: Timelines,
    private readonly follower: Follower,
  ) {}

  listen(): void {
    this.deps.events
      .on('call.started', (call) => this.started(call))
      .on('call.updated', (call) => this.updated(call))
      .on('call.finished', (call, result) => this.finished(call, result))
      .on('workspace.happened', (workspace, happening) => this.happened(workspace, happening));
  }

  /** Agents read these entries, so only the workspace's own secrets are masked. */
  private maskIn({ id }: Workspace): Mask {
    return (text) => this.deps.masking.inWorkspace(id).text(text);
  }

  private started({ workspace, tool, input, subjects, caller, task, unattended }: Call): void {
    if (!workspace || tool.group === 'info') return;
    const timeline = this.timelines.of(workspace.id);
    timeline.markUsed();
    // A job tells of its own runs.
    if (!isTold(tool) || unattended) return;
    const mask = this.maskIn(workspace);
    const command = tool.notifies && subjects.commands?.[0];
    const what = lineOf(command || `${tool.name} ${gistOf(summarise(input, mask) as ToolInput)}`, mask);
    const notifies = tool.notifies?.(input) ? caller.member.id : undefined;
    timeline.put({
      key: task.id,
      kind: command ? 'command' : 'call',
      group: tool.group,
      what,
      subject: what,
      by: authorOf(caller),
      startedAt: task.startedAt,
      state: 'running',
      notifies,
      endsByItself: notifies !== undefined || undefined,
    });
    if (notifies) this.deps.eventLog.flush();
  }

  private updated({ workspace, task }: Call): void {
    const timeline = workspace && this.timelines.of(workspace.id);
    const entry = timeline?.get(task.id);
    if (!workspace || !timeline || !entry) return;
    const pause = this.deps.guard.pauseOf(workspace) && 'held by a pause';
    const outcome = task.status === 'pending_approval' ? 'waits for approval' : pause;
    timeline.put(
      outcome ? { ...entry, state: 'held', outcome } : { ...entry, state: 'running', outcome, startedAt: Date.now() },
    );
  }

  private finished({ workspace, task }: Call, { isError, data, text }: ToolResult): void {
    // A call that the server's stop cuts off says nothing of its command, which the next start takes up.
    if (!workspace || this.follower.isClosed) return;
    const timeline = this.timelines.of(workspace.id);
    const begun = timeline.get(task.id);
    if (!begun) return;
    const state = isError ? undefined : processState.safeParse(data).data;
    if (!state) {
      const outcome = lineOf(text.split('\n', 1)[0] ?? '', this.maskIn(workspace));
      this.follower.finish(workspace, { ...begun, notifies: undefined }, { outcome, hasFailed: false });
      return;
    }
    timeline.settle(
      ({ kind, subject, endedAt = 0 }) =>
        kind === begun.kind && subject === begun.subject && endedAt <= begun.startedAt,
    );
    const entry: Entry = {
      ...begun,
      processId: state.id,
      endsByItself: begun.endsByItself || state.killAt !== undefined,
    };
    if (state.status !== 'running') {
      const output = [data.output, data.stdout, data.stderr].filter((each) => typeof each === 'string').join('');
      const ended = { ...entry, isUnattended: entry.notifies !== undefined || task.hasOutlastedCall };
      this.follower.finish(workspace, ended, endingOf(state, output, entry));
    } else if (data.kept && !entry.notifies) {
      // A service tells of its own crashes.
      this.follower.finish(workspace, entry, { outcome: 'kept as a service', hasFailed: false });
    } else {
      timeline.put(entry);
      this.deps.eventLog.flush();
      void this.follower.follow(workspace, entry);
    }
  }

  /** Only the latest of each subject is kept, so that a frequent job pushes nothing out. */
  private happened(workspace: Workspace, { kind, summary, failed, subject = '', processId }: Happening): void {
    const timeline = this.timelines.of(workspace.id);
    if (kind === 'job') timeline.markUsed();
    timeline.put({
      key: `${kind}:${subject}`,
      kind,
      group: 'processes',
      what: lineOf(`${kind} ${summary}`, this.maskIn(workspace)),
      subject,
      startedAt: Date.now(),
      endedAt: Date.now(),
      state: failed ? 'failed' : 'over',
      processId,
      isUnattended: true,
    });
  }
}
