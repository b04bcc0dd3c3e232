import { z } from 'zod';
import { processState } from '../../../sandbox-image/protocol/processes.ts';

const followedProcess = processState.extend({
  status: z
    .enum([...processState.shape.status.options, 'unknown'])
    .describe('`unknown`: it no longer runs, and its workspace is stopped or has forgotten how it ended.'),
});
export type FollowedProcess = z.output<typeof followedProcess>;

export const activitySchema = z.object({
  /** A call is sent again, with the same id, each time that its status changes. */
  id: z.string(),
  startedAt: z.string(),
  member: z.string(),
  client: z.string(),
  tool: z.string(),
  status: z.enum(['pending_approval', 'running', 'done', 'failed', 'cancelled', 'interrupted']),
  /** Why it waits, if it does. */
  progress: z.string().optional(),
  paused: z.boolean().optional().describe('A pause holds it. Its status is then `running`.'),
  refused: z.boolean().optional().describe('It was not allowed, or not understood. Its status is then `failed`.'),
  noteworthy: z.boolean().optional().describe('It removes the workspace, or opens it to others.'),
  input: z.record(z.string(), z.unknown()),
  summary: z.string().describe('The input in one line.'),
  /** The text that the agent got. */
  result: z.string().optional(),
  /** The exit code of a command that has ended. The call is `done` even if the command failed. */
  exitCode: z.number().optional(),
  process: followedProcess.optional().describe('Its command, which is followed past the end of the call.'),
  durationMs: z.number().optional(),
});
export type Activity = z.output<typeof activitySchema>;
