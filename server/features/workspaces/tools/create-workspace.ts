import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import { scopeIncludes } from '../../../kernel/access/rights.ts';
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
    about: ({ from_workspace }) => from_workspace,
    creates: ({ name }) => name,
    input: creationInput,
    async run(input, { caller, signal, progress }) {
      const { member, scope } = caller;
      if (!scopeIncludes(caller, input.name)) {
        throw new BerthError(
          'E_DENIED',
          `This connection reaches only ${scope.workspaces?.join(', ')}, so it could not use "${input.name}". Ask for a wider token.`,
        );
      }
      const { record, setup } = await creation.create(input, {
        member,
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
