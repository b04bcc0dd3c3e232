import { defaultWorkspaceName, type Guard } from '../../../kernel/access/guard.ts';
import { ADDS, defineTools, serverTool } from '../../../kernel/tools/tool.ts';
import { creationInput, isFork } from '../creation.ts';
import { describeSetup, FORK_NOTE } from '../preparation.ts';
import type { WorkspaceServices } from '../services.ts';

interface Dependencies {
  guard: Guard;
}

export const createWorkspace = defineTools(({ guard }: Dependencies, { creation }: WorkspaceServices) => {
  return serverTool({
    name: 'create_workspace',
    title: 'Create workspace',
    group: 'workspaces',
    description:
      'Creates a disposable workspace: empty, from a template or git_url (#branch), or as a fork of a workspace or its checkpoint. Other tools reach it by their workspace argument.',
    annotations: { ...ADDS, openWorldHint: true },
    about: (input, caller) => (isFork(input) ? (input.from_workspace ?? defaultWorkspaceName(caller)) : undefined),
    creates: ({ name }) => name,
    input: creationInput,
    async run(input, { caller, signal, progress }) {
      const { record, setup } = await creation.create(input, {
        member: caller.member,
        signal,
        progress,
        findSource: (name) => guard.workspaceFor(caller, name),
      });
      const { name, expiresAt, source } = record;
      const note = isFork(input) ? FORK_NOTE : undefined;
      return { name, expiresAt: new Date(expiresAt).toISOString(), source: source ?? undefined, note, setup };
    },
    render: ({ name, expiresAt, source, note, setup }) =>
      [
        `Created "${name}"${source ? ` from ${source}` : ''}. Calls with workspace: "${name}" reach it until ${expiresAt}.`,
        note,
        setup && describeSetup(setup),
      ]
        .filter(Boolean)
        .join('\n'),
  });
});
