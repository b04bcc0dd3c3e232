import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_WAIT_MS } from '../../../sandbox-image/protocol/limits.ts';
import type { ProcessReading } from '../../../sandbox-image/protocol/processes.ts';
import { Task } from '../../kernel/calls/task.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import { actorOf } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import { defineTools, EXECUTES, type WorkspaceToolContext, workspaceTool } from '../../kernel/tools/tool.ts';
import { describeState, lines } from '../processes/public.ts';
import type { DelegateCommand, DelegateSettings } from './settings.ts';

/** A prompt of this length fits, as UTF-8, in the kernel's 128 KB for one variable. */
const LONGEST_PROMPT = 40_000;

interface Dependencies {
  settings: DelegateSettings;
  database: Database;
  tasks: Tasks;
}

export const delegateTask = defineTools(({ settings, database, tasks }: Dependencies) => {
  function sessionOf(earlierId: string, { caller, workspace }: WorkspaceToolContext): string {
    if (tasks.find(caller.id, earlierId) instanceof Task) {
      throw new BerthError('E_BUSY', `Task ${earlierId} has not ended. task_result waits for it.`);
    }
    const session = database
      .prepare<[string, string], string>('SELECT session FROM delegations WHERE task_id = ? AND workspace_id = ?')
      .pluck()
      .get(earlierId, workspace.id);
    if (session) return session;
    throw new BerthError('E_NOT_FOUND', `Task ${earlierId} is no delegate_task that ran in this workspace.`);
  }

  return workspaceTool({
    name: 'delegate_task',
    title: 'Delegate task',
    group: 'processes',
    description:
      "Hands a prompt to the operator's coding agent in the workspace, as a task. continue_task_id carries on an earlier one.",
    annotations: EXECUTES,
    preview: ({ prompt }) => ({ kind: 'text', text: prompt }),
    usesNetwork: true,
    availableTo: () => settings.delegate !== undefined,
    input: { prompt: z.string().trim().min(1).max(LONGEST_PROMPT), continue_task_id: z.string().optional() },
    async run({ prompt, continue_task_id: earlierId }, context) {
      const { caller, workspace, taskId, signal } = context;
      const { command, continue_command, timeout_minutes } = settings.delegate as DelegateCommand;
      const chosen = earlierId ? continue_command : command;
      if (!chosen) {
        throw new BerthError(
          'E_UNSUPPORTED',
          'The operator has set no delegate.continue_command. Leave continue_task_id out, and put the context in the prompt.',
        );
      }
      const session = earlierId ? sessionOf(earlierId, context) : randomUUID();
      signal.throwIfAborted();
      tasks.store(tasks.find(caller.id, taskId) as Task);
      database.prepare('INSERT INTO delegations VALUES (?, ?, ?)').run(taskId, workspace.id, session);
      const started = await workspace.call('processes.start', {
        command: chosen,
        name: 'delegate_task',
        stdin: prompt,
        env: await workspace.environmentFor(actorOf(caller), { DELEGATE_PROMPT: prompt, DELEGATE_SESSION: session }),
        timeoutMs: timeout_minutes * 60_000,
      });
      context.progress(`read_process_output with id ${started.id} shows its output so far.`);
      const { id, pid, status, exitCode, signal: endedBy, timedOut, output, truncated } = await end(started, context);
      return { taskId, id, pid, status, exitCode, signal: endedBy, timedOut, output, truncated };
    },
    render: (result) =>
      lines(
        result.output || '(no output)',
        `[task ${result.taskId}: ${describeState(result)}]`,
        result.truncated && `Output was cut. read_process_output with id ${result.id} and cursor 0 pages through it.`,
      ),
  });
});

async function end(started: ProcessReading, { workspace, signal }: WorkspaceToolContext): Promise<ProcessReading> {
  const { id } = started;
  try {
    for (;;) {
      const reading = await workspace.call('processes.read', { id, wait: { ms: MAX_WAIT_MS } }, { signal });
      if (reading.status !== 'running') return reading;
    }
  } finally {
    if (signal.aborted) await workspace.call('processes.stop', { id });
  }
}
