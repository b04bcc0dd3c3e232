import { z } from 'zod';
import type { ProcessReading } from '../../../../sandbox-image/protocol/processes.ts';
import { actorOf } from '../../../kernel/identity/caller.ts';
import { defineTools, EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { withNote } from '../../../lib/wording.ts';
import type { Keeping } from '../services/keeping.ts';
import * as argument from './arguments.ts';
import { lines, renderReading } from './render.ts';

/** Long enough to show a first prompt, or a failure to start. */
const FIRST_OUTPUT = { ms: 1000, quietMs: 300 };

export const startBackgroundProcess = defineTools((keeping: Keeping) => {
  return workspaceTool({
    name: 'start_background_process',
    title: 'Start process',
    group: 'processes',
    description:
      'Starts a server, watcher or interactive program (tty gives it a terminal) with no time limit. Can wait, 30 s by default, until it prints wait_for (text or regex) and listens on wait_for_port.',
    annotations: EXECUTES,
    notifies: ({ notify }) => notify === true,
    usesNetwork: true,
    input: {
      command: argument.command,
      cwd: argument.cwd,
      name: z.string().max(100).optional(),
      env: argument.env,
      keep: z
        .boolean()
        .optional()
        .describe('Restarts it after a crash, stop or reboot. Replaces a kept one of its name'),
      tty: z.boolean().optional(),
      cols: argument.cols,
      rows: argument.rows,
      wait_for: argument.waitFor,
      wait_for_port: argument.waitForPort,
      wait_ms: argument.waitMs,
      notify: argument.notify,
    },
    subjects: (input) => ({ commands: [input.command], paths: input.cwd ? [input.cwd] : [] }),
    async run(
      { wait_for, wait_for_port, wait_ms, keep, notify: _notify, ...launch },
      context,
    ): Promise<ProcessReading & { note?: string }> {
      const { workspace } = context;
      const actorEnv = await workspace.environmentFor(actorOf(context.caller));
      const start = (): Promise<ProcessReading> =>
        argument.stoppingOnCancel(context, (cancelKey) =>
          workspace.call('processes.start', {
            ...launch,
            env: { ...actorEnv, ...launch.env },
            cancelKey,
            wait: argument.waitOf(context, { wait_for, wait_for_port, wait_ms }, FIRST_OUTPUT),
          }),
        );
      if (!keep) return start();
      const reading = await keeping.keep(
        workspace,
        { ...launch, callerId: context.caller.id, actorEnv, pattern: wait_for, port: wait_for_port },
        start,
      );
      return withNote(reading, reading.kept ? undefined : 'It has ended already, so it is not kept.');
    },
    render: (reading) => lines(renderReading(reading), reading.note),
  });
});
