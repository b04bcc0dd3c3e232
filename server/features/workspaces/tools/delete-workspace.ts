import { z } from 'zod';
import type { Guard } from '../../../kernel/access/guard.ts';
import { CHANGES, defineTools, serverTool } from '../../../kernel/tools/tool.ts';
import { noteLine } from '../../../lib/wording.ts';
import type { WorkspaceServices } from '../services.ts';

interface Dependencies {
  guard: Guard;
}

export const deleteWorkspace = defineTools(({ guard }: Dependencies, { lifecycle }: WorkspaceServices) => {
  return serverTool({
    name: 'delete_workspace',
    title: 'Delete workspace',
    group: 'workspaces',
    description: 'Deletes a disposable workspace and ends its processes. A person can recover its files for a time.',
    annotations: CHANGES,
    about: ({ name }) => name,
    noteworthy: true,
    input: { name: z.string() },
    run: ({ name }, { caller }) => lifecycle.deleteFor(caller.member, guard.workspaceFor(caller, name)),
    render: ({ name, recoverableUntil, warning }) =>
      (recoverableUntil
        ? `Deleted "${name}". Until ${recoverableUntil} a person can bring it back, in the console or with \`berth workspace recover ${name}\`.`
        : `Deleted "${name}". Nothing of it is kept.`) + noteLine(warning),
  });
});
