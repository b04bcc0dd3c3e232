import { z } from 'zod';
import { processOperations } from '../../../sandbox-image/protocol/processes.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { redactCredentials } from '../../kernel/masking/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import { isAwake } from '../../kernel/workspaces/awake.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { wholeNumber } from '../../lib/settings/values.ts';
import { LARGEST_PAGE_BYTES } from './log-route.ts';
import type { Services } from './services/services.ts';

const workspace = z.string();
const id = z.string().max(100);

const processList = processOperations['processes.list'].output.extend({
  isStopped: z.boolean().describe('A stopped workspace is not started to be asked, and lists nothing.'),
  services: z
    .array(z.object({ id: z.string(), name: z.string(), isFailing: z.boolean() }))
    .describe('The processes that are kept running, and so start with the workspace.'),
});

const outputPage = processOperations['processes.read'].output.pick({
  status: true,
  output: true,
  cursor: true,
  remainingBytes: true,
  truncated: true,
  redrawsLine: true,
});

interface Dependencies {
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
}

/** Reading does not wake a stopped workspace, so that a page which is left open and polls cannot undo a stop. */
export const processEndpoints = defineEndpoints(({ workspaces, guard, masking }: Dependencies, services: Services) => {
  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/processes',
      access: 'viewer',
      summary: 'List what runs in a workspace, and the latest background processes that ended',
      input: { workspace },
      output: processList,
      async handle(input, { member }) {
        const subject = guard.workspaceToView(member, input.workspace);
        if (!(await isAwake(workspaces, subject)))
          return { processes: [], isStopped: true, services: services.list(subject) };
        const { processes } = await subject.call('processes.list', {});
        const masked = processes.map((each) => ({
          ...each,
          command: redactCredentials(masking.text(each.command)).slice(0, 1000),
        }));
        return { processes: masked, isStopped: false, services: services.list(subject) };
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/processes/:id/output',
      access: 'viewer',
      summary: "Read a process's output from a cursor, or without one its head and tail",
      input: {
        workspace,
        id,
        cursor: wholeNumber(0).optional(),
        max_bytes: wholeNumber(1, LARGEST_PAGE_BYTES).optional(),
      },
      output: outputPage,
      async handle({ workspace: name, max_bytes: maxBytes, ...wanted }, { member }) {
        const subject = guard.workspaceToView(member, name);
        if (!(await isAwake(workspaces, subject)))
          return {
            status: 'interrupted' as const,
            output: '',
            cursor: wanted.cursor ?? 0,
            remainingBytes: 0,
            truncated: false,
          };
        return subject.call('processes.read', { ...wanted, maxBytes, screen: false });
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/workspaces/:workspace/processes/:id',
      access: 'member',
      summary: 'Stop a process and all that it started',
      input: { workspace, id },
      output: processOperations['processes.stop'].output,
      handle: ({ workspace: name, id }, { member }) => services.stop(guard.workspaceToChange(member, name), { id }),
    }),
  ];
});
