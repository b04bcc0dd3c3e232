import { defaultWorkspaceName, type Guard } from '../../../kernel/access/guard.ts';
import { actorOf } from '../../../kernel/identity/caller.ts';
import { ADDS, defineTools, serverTool } from '../../../kernel/tools/tool.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { creationInput, isFork } from '../creation-input.ts';
import type { WorkspaceServices } from '../services.ts';
import { describeSetup } from '../setup.ts';

interface Dependencies {
  guard: Guard;
  workspaces: Workspaces;
}

export const createWorkspace = defineTools(({ guard, workspaces }: Dependencies, { creation }: WorkspaceServices) => {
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
      const { record, setup, note } = await creation.create(input, {
        ...actorOf(caller),
        signal,
        progress,
        findSource: (name) => guard.workspaceFor(caller, name),
      });
      const { name, expiresAt, source } = record;
      const workspace = workspaces.byId(record.id);
      const summaries = await Promise.all(
        workspaces.hooks.flatMap((hook) => (workspace && hook.summarize?.(workspace, caller.member)) ?? []),
      );
      return {
        name,
        expiresAt: new Date(expiresAt).toISOString(),
        source: source ?? undefined,
        note,
        setup,
        summaries,
      };
    },
    render({ summaries, ...created }) {
      const { name, expiresAt, source, note, setup } = created;
      const lines = [
        `Created "${name}"${source ? ` from ${source}` : ''}. Calls with workspace: "${name}" reach it until ${expiresAt}.`,
        note,
        ...summaries.map(({ text }) => text),
        setup && describeSetup(setup),
      ];
      const fields: Record<string, unknown> = Object.assign({}, ...summaries.map((each) => each.fields));
      return { text: lines.filter(Boolean).join('\n'), data: Object.assign(fields, created) };
    },
  });
});
