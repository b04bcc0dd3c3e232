import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { processOperations } from '../../../sandbox-image/protocol/processes.ts';
import { SIGNALS } from '../../../sandbox-image/protocol/remote.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { commandInput } from './doors.ts';
import type { HostAuthority } from './ssh/authority.ts';

const workspace = z.string();
const DEFAULT_TIMEOUT_SECONDS = 15 * 60;
/** Time for a command that ran out of time to be stopped. */
const STOPPING_MS = 15_000;

export type RemoteEndpoint = ReturnType<typeof remoteEndpoints>[number];

export const remoteEndpoints = defineEndpoints(({ guard }: { guard: Guard }, authority: HostAuthority) => [
  endpoint({
    method: 'POST',
    path: '/api/workspaces/:workspace/exec',
    access: 'member',
    summary: 'Run a command, and answer with its text when it has ended. Dropping the request stops it',
    input: {
      workspace,
      ...commandInput,
      stdin: z.string().optional(),
      timeoutSeconds: z.number().positive().max(86_400).default(DEFAULT_TIMEOUT_SECONDS),
    },
    output: processOperations['processes.run'].output.pick({
      id: true,
      exitCode: true,
      signal: true,
      timedOut: true,
      stdout: true,
      stderr: true,
      outputTruncated: true,
    }),
    async handle({ workspace: name, timeoutSeconds, ...launch }, { member, request }) {
      const subject = guard.workspaceToChange(member, name);
      const { socket } = request.raw;
      const env = await subject.environmentFor({ member }, launch.env);
      const [cancelKey, timeoutMs] = [randomUUID(), Math.ceil(timeoutSeconds * 1000)];
      const cancel = (): void => void subject.call('processes.cancel', { cancelKey }).catch(() => {});
      const stopWatching = guard.watch({
        isAuthorized: () => guard.workspaceToChange(member, name),
        end: () => socket.destroy(),
      });
      socket.once('close', cancel);
      try {
        const waitMs = timeoutMs + STOPPING_MS;
        const run = { ...launch, env, cancelKey, timeoutMs, waitMs };
        return await subject.call('processes.run', run, { timeoutMs: waitMs + STOPPING_MS });
      } finally {
        socket.off('close', cancel);
        stopWatching();
      }
    },
  }),
  endpoint({
    method: 'POST',
    path: '/api/workspaces/:workspace/exec/:id/signal',
    access: 'member',
    summary: 'Send a signal to a command that runs over a WebSocket',
    input: { workspace, id: z.string().max(100), signal: z.enum(SIGNALS) },
    output: z.object({}),
    handle: ({ workspace: name, ...input }, { member }) =>
      guard.workspaceToChange(member, name).call('remote.signal', input),
  }),
  endpoint({
    method: 'GET',
    path: '/api/ssh',
    access: 'member',
    summary: "Give the public key that signs the workspaces' SSH host keys",
    input: {},
    output: z.object({ authority: z.string() }),
    handle: () => ({ authority: authority.publicKey() }),
  }),
]);
