import { z } from 'zod';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import { toTheSecond } from '../../lib/time.ts';
import { oneLine } from '../../lib/wording.ts';

const LONGEST_DESCRIPTION = 200;
const LONGEST_NOTES = 2000;

/** An empty text removes what was there. */
export const notesInput = {
  description: z
    .string()
    .trim()
    .max(LONGEST_DESCRIPTION, { error: `expected one line of at most ${LONGEST_DESCRIPTION} characters` })
    .optional(),
  notes: z
    .string()
    .overwrite((text) => text.replace(/\r\n?/g, '\n').trim())
    .max(LONGEST_NOTES, { error: `expected at most ${LONGEST_NOTES} characters. Put the rest in a file, and name it` })
    .optional(),
};
export type NotesChange = z.output<z.ZodObject<typeof notesInput>>;

export const notesSchema = z.object({
  description: z.string(),
  notes: z.string(),
  notesBy: z.string().nullable().describe('The member, and the client if it was an agent.'),
  notesAt: z.string().nullable(),
  revision: z.number().describe('Grows with each change.'),
});
export type WorkspaceNotes = z.output<typeof notesSchema>;

const NONE: WorkspaceNotes = { description: '', notes: '', notesBy: null, notesAt: null, revision: 0 };

/** What each workspace is for, and what whoever worked there last wants the next to know. */
export class Notes {
  constructor(private readonly deps: { database: Database; masking: Masking }) {}

  /** Masked again, since a text may have become a secret after it was written. */
  of(workspaceId: string): WorkspaceNotes {
    const stored = this.deps.database
      .prepare<[string], WorkspaceNotes>(
        'SELECT description, notes, notes_by AS notesBy, notes_at AS notesAt, revision FROM workspace_notes WHERE workspace_id = ?',
      )
      .get(workspaceId);
    return stored ? this.masked(workspaceId, stored) : NONE;
  }

  change(workspaceId: string, { description, notes }: NotesChange, by: string): WorkspaceNotes {
    const before = this.of(workspaceId);
    if (description === undefined && notes === undefined) return before;
    return this.save(workspaceId, {
      ...before,
      ...(description !== undefined && { description: oneLine(description) }),
      ...(notes !== undefined && notes !== before.notes && { notes, notesBy: by, notesAt: toTheSecond(Date.now()) }),
      revision: before.revision + 1,
    });
  }

  /** A fork has its source's files, so the notes on them hold. Its purpose is its own. */
  inherit(forkId: string, sourceId: string): void {
    const source = this.of(sourceId);
    if (source.notes) this.save(forkId, { ...source, description: this.of(forkId).description });
  }

  forget(workspaceId: string): void {
    this.deps.database.prepare('DELETE FROM workspace_notes WHERE workspace_id = ?').run(workspaceId);
  }

  private save(workspaceId: string, given: WorkspaceNotes): WorkspaceNotes {
    const notes = this.masked(workspaceId, given);
    this.deps.database
      .prepare(
        'INSERT OR REPLACE INTO workspace_notes VALUES (@workspaceId, @description, @notes, @notesBy, @notesAt, @revision)',
      )
      .run({ workspaceId, ...notes });
    return notes;
  }

  private masked(workspaceId: string, notes: WorkspaceNotes): WorkspaceNotes {
    const masker = this.deps.masking.inWorkspace(workspaceId);
    return { ...notes, description: masker.text(notes.description), notes: masker.text(notes.notes) };
  }
}
