import { z } from 'zod';
import { actionRefusal } from '../../kernel/access/rights.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { toTheSecond } from '../../lib/time.ts';
import { oneLine, shortened } from '../../lib/wording.ts';
import type { Notes, NotesChange } from './notes.ts';
import type { Entry, Timelines } from './timeline.ts';

const RECENT_SHOWN = 12;
const FAILURES_SHOWN = 3;
const LONGEST_CLIENT = 30;

export const entryView = z.object({
  at: z.string().describe('When it started.'),
  what: z.string(),
  outcome: z.string().optional(),
  seconds: z.number().optional().describe('How long it took, if that was a second or more.'),
  by: z.string().optional(),
  processId: z.string().optional(),
  output: z.string().optional().describe("The end of a failure's output."),
});
export type EntryView = z.output<typeof entryView>;

/** What a list shows of a workspace. */
interface Glance {
  description?: string;
  lastUsedAt?: string;
  /** The latest of its failures, in one line. */
  failure?: string;
}

export function authorOf({ member, name }: Caller): string {
  return `${member.name} (${shortened(oneLine(name), LONGEST_CLIENT)})`;
}

function viewOf({ what, outcome, state, startedAt, endedAt = startedAt, by, processId }: Entry): EntryView {
  return {
    at: toTheSecond(startedAt),
    what,
    outcome: state === 'running' ? 'still running' : outcome,
    seconds: Math.floor((endedAt - startedAt) / 1000) || undefined,
    by,
    processId,
  };
}

function isShownTo(caller: Caller | undefined, { group }: Entry): boolean {
  return !caller || !actionRefusal(caller, { changes: false, group });
}

/** What somebody who takes a workspace over needs to know. It starts no workspace. Without a caller, it is for a person. */
export class Handover {
  constructor(
    private readonly masking: Masking,
    private readonly notes: Notes,
    private readonly timelines: Timelines,
  ) {}

  glance({ id }: Workspace, caller?: Caller): Glance {
    const timeline = this.timelines.of(id);
    const [latest, ...others] = timeline.failures().filter((entry) => isShownTo(caller, entry));
    const parts = latest && [
      latest.what,
      latest.outcome && `(${latest.outcome})`,
      others[0] && `and ${others.length} more`,
    ];
    return {
      description: this.notes.of(id).description || undefined,
      lastUsedAt: timeline.lastUsedAt === undefined ? undefined : toTheSecond(timeline.lastUsedAt),
      failure: parts && this.masking.inWorkspace(id).text(parts.filter(Boolean).join(' ')),
    };
  }

  /** Both lists have the newest first. */
  lately({ id }: Workspace, caller?: Caller): { failures: EntryView[]; recent: EntryView[] } {
    const timeline = this.timelines.of(id);
    const first = (entries: Entry[], most: number): Entry[] =>
      entries.filter((entry) => isShownTo(caller, entry)).slice(0, most);
    return {
      failures: first(timeline.failures(), FAILURES_SHOWN).map((entry) => ({ ...viewOf(entry), output: entry.output })),
      recent: first(timeline.newestFirst(), RECENT_SHOWN).map(viewOf),
    };
  }

  /** Gives back the notes that this replaced, if they were somebody else's and are now lost. */
  write({ id }: Pick<Workspace, 'id'>, change: NotesChange, by: string): { by: string; notes: string } | undefined {
    const before = this.notes.of(id);
    const after = this.notes.change(id, change, by);
    if (!before.notesBy || before.notesBy === by || after.notes.includes(before.notes)) return undefined;
    return { by: before.notesBy, notes: before.notes };
  }
}
