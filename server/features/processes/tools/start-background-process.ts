import { z } from 'zod';
import { actorOf } from '../../../kernel/identity/caller.ts';
import { EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import * as argument from './arguments.ts';
import { renderReading } from './render.ts';

/** Long enough to show a first prompt, or a failure to start. */
const FIRST_OUTPUT = { ms: 1000, quietMs: 300 };

export const startBackgroundProcess = workspaceTool({
  name: 'start_background_process',
  title: 'Start process',
  group: 'processes',
  description:
    'Starts a server, watcher or interactive program (tty gives it a terminal) with no time limit. Can wait, 30 s by default, until it prints wait_for (text or regex) and listens on wait_for_port.',
  annotations: EXECUTES,
  usesNetwork: true,
  input: {
    command: argument.command,
    cwd: argument.cwd,
    name: z.string().max(100).optional(),
    env: argument.env,
    tty: z.boolean().optional(),
    cols: argument.cols,
    rows: argument.rows,
    wait_for: argument.waitFor,
    wait_for_port: argument.waitForPort,
    wait_ms: argument.waitMs,
  },
  subjects: (input) => ({ commands: [input.command], paths: input.cwd ? [input.cwd] : [] }),
  async run({ wait_for, wait_for_port, wait_ms, ...launch }, context) {
    const env = await context.workspace.environmentFor(actorOf(context.caller), launch.env);
    return argument.stoppingOnCancel(context, (cancelKey) =>
      context.workspace.call('processes.start', {
        ...launch,
        env,
        cancelKey,
        wait: argument.waitOf(context, { wait_for, wait_for_port, wait_ms }, FIRST_OUTPUT),
      }),
    );
  },
  render: renderReading,
});
