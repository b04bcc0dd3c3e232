import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { portNumber } from '../../../../sandbox-image/protocol/ports.ts';
import type { Wait } from '../../../../sandbox-image/protocol/processes.ts';
import { defaultWorkspaceName } from '../../../kernel/access/guard.ts';
import type { ToolContext, WorkspaceToolContext } from '../../../kernel/tools/tool.ts';

const CONDITION_WAIT_MS = 30_000;

export const processId = z.string().min(1).max(100);
export const command = z.string().min(1);
export const cwd = z.string().optional();
export const env = z.record(z.string(), z.string()).optional();
export const cols = z.number().int().min(2).max(500).optional();
export const rows = z.number().int().min(2).max(200).optional();
export const waitFor = z.string().max(1000).optional();
export const waitForPort = portNumber.optional();
export const waitMs = z.number().min(0).optional();
export const notify = z.boolean().optional().describe('Tells your person when it ends');

interface WaitArguments {
  wait_for?: string;
  wait_for_port?: number;
  wait_ms?: number;
}

/** The workspace's name, unless it is the one that calls go to anyway. */
export function otherWorkspace({ caller, workspace }: WorkspaceToolContext): string | undefined {
  return workspace.name === defaultWorkspaceName(caller) ? undefined : workspace.name;
}

/** `otherwise` is the wait of a call that asks for none. */
export function waitOf(
  { waitLeftMs }: ToolContext,
  { wait_for, wait_for_port, wait_ms }: WaitArguments,
  otherwise?: Wait,
): Wait | undefined {
  const asked = wait_for || wait_for_port !== undefined || wait_ms !== undefined;
  const wait = asked ? { ms: wait_ms ?? CONDITION_WAIT_MS, pattern: wait_for, port: wait_for_port } : otherwise;
  return wait && { ...wait, ms: Math.min(wait.ms, waitLeftMs()) };
}

/**
 * Stops the process that `start` begins if the call is cancelled. That takes a separate request, because the daemon
 * cannot tell a cancelled request from a dropped link, which must not end a process.
 */
export async function stoppingOnCancel<Result>(
  context: WorkspaceToolContext,
  start: (cancelKey: string) => Promise<Result>,
  operation: 'processes.cancel' | 'python.cancel' = 'processes.cancel',
): Promise<Result> {
  const cancelKey = randomUUID();
  // If the workspace cannot be reached, the call that is being cancelled reports it.
  const cancel = (): void => void context.workspace.call(operation, { cancelKey }).catch(() => {});
  context.signal.throwIfAborted();
  context.signal.addEventListener('abort', cancel);
  try {
    return await start(cancelKey);
  } finally {
    context.signal.removeEventListener('abort', cancel);
  }
}
