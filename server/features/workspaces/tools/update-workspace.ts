import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { CHANGES, defineTools, workspaceTool } from '../../../kernel/tools/tool.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { isoTime } from '../../../lib/time.ts';
import { authorOf, type Handover, notesInput } from '../../handover/public.ts';
import type { WorkspaceServices } from '../services.ts';

interface Dependencies {
  workspaces: Workspaces;
  handover: Handover;
}

export const updateWorkspace = defineTools(
  ({ workspaces, handover }: Dependencies, { lifecycle }: WorkspaceServices) => {
    return workspaceTool({
      name: 'update_workspace',
      title: 'Update workspace',
      group: 'workspaces',
      description:
        'Replaces the one-line description, or the notes (2,000 characters) that workspace_info gives the next conversation: goal, state, next steps. ttl_minutes keeps the workspace that long from now.',
      annotations: { ...CHANGES, idempotentHint: true },
      leavesFiles: true,
      input: { ...notesInput, ttl_minutes: z.number().positive().optional() },
      async run({ ttl_minutes, ...change }, { workspace, caller }) {
        const updated = Object.keys(change);
        if (updated.length === 0 && ttl_minutes === undefined)
          throw new BerthError('E_INVALID_ARGUMENT', 'update_workspace: give description, notes or ttl_minutes.');
        const before = workspaces.records.find(workspace.id);
        if (before && ttl_minutes !== undefined) lifecycle.expiry.extend(before, ttl_minutes);
        const replaced = handover.write(workspace, change, authorOf(caller));
        const expiresAt = workspaces.records.find(workspace.id)?.expiresAt;
        return { name: workspace.name, updated, expiresAt: isoTime(expiresAt ?? null), replaced };
      },
      render: ({ name, updated, expiresAt, replaced }) =>
        [
          updated.length > 0 && `Saved the ${updated.join(' and ')} of "${name}".`,
          expiresAt ? `"${name}" is kept until ${expiresAt}.` : `"${name}" never expires.`,
          replaced && `That replaced these notes by ${replaced.by}:\n${replaced.notes}`,
        ]
          .filter(Boolean)
          .join('\n'),
    });
  },
);
