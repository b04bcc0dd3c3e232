import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { entryView, type Handover } from './handover.ts';
import { type Notes, notesInput, notesSchema } from './notes.ts';
import type { Timelines } from './timeline.ts';

const handoverView = notesSchema.extend({ failures: z.array(entryView), recent: z.array(entryView) });
export type HandoverView = z.output<typeof handoverView>;

interface Parts {
  handover: Handover;
  notes: Notes;
  timelines: Timelines;
}

export const handoverEndpoints = defineEndpoints((guard: Guard, { handover, notes, timelines }: Parts) => {
  const workspace = z.string();
  const viewOf = (subject: Workspace): HandoverView => ({ ...notes.of(subject.id), ...handover.lately(subject) });
  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/notes',
      access: 'viewer',
      summary: "Gives a workspace's description and notes, its open failures and what happened lately",
      input: { workspace },
      output: handoverView,
      handle: (input, { member }) => viewOf(guard.workspaceToView(member, input.workspace)),
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/workspaces/:workspace/notes',
      access: 'member',
      summary: "Replaces a workspace's description or notes, or dismisses its failures",
      input: {
        workspace,
        ...notesInput,
        ifRevision: z.number().optional().describe('Fails unless nobody has changed them since this revision.'),
        dismissFailures: z.boolean().optional(),
      },
      output: handoverView,
      handle(input, { member }) {
        const subject = guard.workspaceToChange(member, input.workspace);
        if (input.ifRevision !== undefined && input.ifRevision !== notes.of(subject.id).revision) {
          throw new BerthError(
            'E_CONFLICT',
            'Somebody changed the description or the notes meanwhile, so nothing was saved. Copy your text, and open them again.',
          );
        }
        notes.change(subject.id, input, member.name);
        if (input.dismissFailures) timelines.of(subject.id).settle(() => true);
        return viewOf(subject);
      },
    }),
  ];
});
