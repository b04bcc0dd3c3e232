import { z } from 'zod';
import type { Core } from '../../../app/kernel.ts';
import { CHANGES, serverTool, type Tool } from '../../../kernel/tools/tool.ts';
import type { WorkspaceServices } from '../services.ts';

export function deleteWorkspace({ workspaces }: Core, { lifecycle }: WorkspaceServices): Tool {
  return serverTool({
    name: 'delete_workspace',
    group: 'workspaces',
    description: 'Deletes a disposable workspace and ends its processes. A person can recover its files for a time.',
    annotations: CHANGES,
    input: { name: z.string() },
    run: ({ name }, { caller }) => lifecycle.deleteFor(caller.member, workspaces.pick(caller, name)),
    render: ({ name, recoverableUntil }) =>
      recoverableUntil
        ? `Deleted "${name}". Until ${recoverableUntil} a person can bring it back, in the console or with \`berth workspace recover ${name}\`.`
        : `Deleted "${name}". Nothing of it is kept.`,
  });
}
