import { z } from 'zod';
import { actorOf } from '../../../kernel/identity/caller.ts';
import { EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { command, cwd, env, notify, otherWorkspace, stoppingOnCancel, waitMs } from './arguments.ts';
import { addressOf, describeState, lines } from './render.ts';

const DEFAULT_TIMEOUT_MS = 15 * 60_000;
/** The longest that a timer can count. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const runTerminalCommand = workspaceTool({
  name: 'run_terminal_command',
  title: 'Run command',
  aliases: ['terminal_execute'],
  group: 'processes',
  description:
    'Runs a bash command in a fresh shell with no terminal. One still going after wait_ms (45 s at most) returns status "running" and an id for read_process_output. Only timeout_ms (default 15 min) kills it.',
  annotations: EXECUTES,
  notifies: ({ notify }) => notify === true,
  usesNetwork: true,
  input: {
    command,
    cwd,
    timeout_ms: z.number().min(1).optional(),
    stdin: z.string().optional(),
    env,
    wait_ms: waitMs,
    notify,
  },
  subjects: (input) => ({ commands: [input.command], paths: input.cwd ? [input.cwd] : [] }),
  async run({ timeout_ms = DEFAULT_TIMEOUT_MS, wait_ms = Infinity, notify: _notify, ...launch }, context) {
    const env = await context.workspace.environmentFor(actorOf(context.caller), launch.env);
    const result = await stoppingOnCancel(context, (cancelKey) =>
      context.workspace.call('processes.run', {
        cancelKey,
        ...launch,
        env,
        timeoutMs: Math.min(timeout_ms, MAX_TIMEOUT_MS),
        waitMs: Math.min(wait_ms, context.waitLeftMs()),
      }),
    );
    return { ...result, workspace: otherWorkspace(context) };
  },
  render: (result) =>
    lines(
      result.stdout,
      result.stderr && `[stderr]\n${result.stderr}`,
      `[${describeState(result)}]`,
      result.status === 'running' &&
        `It goes on${result.killAt ? `, and is killed if it still runs at ${result.killAt}` : ''}. read_process_output with ${addressOf(result)}, cursor ${result.cursor} and wait_ms follows it.`,
      result.outputTruncated &&
        `Output was cut. read_process_output with ${addressOf(result)} and cursor 0 pages through it.`,
    ),
});
