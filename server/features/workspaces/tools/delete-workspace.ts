import { z } from 'zod';
import { CHANGES, defineTools, serverTool } from '../../../kernel/tools/tool.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import type { WorkspaceServices } from '../services.ts';

interface Dependencies {
  workspaces: Workspaces;
}

export const deleteWorkspace = defineTools(({ workspaces }: Dependencies, { lifecycle }: WorkspaceServices) => {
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
});
