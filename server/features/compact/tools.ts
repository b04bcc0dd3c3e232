import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type Catalog, listingOf } from '../../kernel/calls/catalog.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import { TOOL_GROUPS } from '../../kernel/identity/tool-groups.ts';
import { defineTools, EXECUTES, READS, serverTool } from '../../kernel/tools/tool.ts';

/** The whole listing of a token in compact mode. */
export const compactTools = defineTools((catalog: Catalog) => {
  const shared = { group: 'tasks', compact: true, availableTo: ({ scope }: Caller) => scope.compact === true } as const;
  return [
    serverTool({
      ...shared,
      name: 'tools_list',
      title: 'List tools',
      description: "Names the Linux workspace's tools that tool_execute can call, with what each does.",
      annotations: READS,
      input: { group: z.enum(TOOL_GROUPS).optional() },
      run: async ({ group }, { caller }) => ({
        tools: catalog
          .offeredTo(caller)
          .filter(({ tool }) => !group || tool.group === group)
          .map(({ tool: { name, group, description } }) => ({ name, group, description })),
      }),
      render: ({ tools }, { group }) =>
        tools.map((tool) => `${tool.name} (${tool.group}): ${tool.description}`).join('\n') ||
        `This connection has no tools in the group ${group}.`,
    }),
    serverTool({
      ...shared,
      name: 'tool_describe',
      title: 'Describe tool',
      description: "Gives a tool's arguments as JSON Schema.",
      annotations: READS,
      input: { name: z.string() },
      run: async ({ name }, { caller }) => listingOf(catalog.find(caller, name)),
      render: ({ name, description, inputSchema }) => `${name}: ${description}\n${JSON.stringify(inputSchema)}`,
    }),
    serverTool({
      ...shared,
      name: 'tool_execute',
      title: 'Call tool',
      description: 'Calls a tool that tools_list names, and gives its result.',
      annotations: EXECUTES,
      input: { name: z.string(), arguments: z.record(z.string(), z.unknown()).optional() },
      forwards({ name, arguments: given }) {
        if (name !== 'tool_execute') return { name, arguments: given };
        throw new BerthError(
          'E_INVALID_ARGUMENT',
          'tool_execute cannot call itself. Name the tool that does the work.',
        );
      },
      run: () => Promise.reject(new Error('The dispatcher calls the inner tool instead')),
      render: () => '',
    }),
  ];
});
