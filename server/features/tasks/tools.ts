import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { actionRefusal } from '../../kernel/access/rights.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import { describeTask, Task, type TaskState } from '../../kernel/calls/task.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import { CHANGES, defineTools, READS, serverTool } from '../../kernel/tools/tool.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';

const CANCEL_WAIT_MS = 10_000;

interface Dependencies {
  credentials: Credentials;
  workspaces: Workspaces;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
}

export const taskTools = defineTools(({ credentials, workspaces, guard, catalog, tasks }: Dependencies) => {
  /** Whether a token could have made another token's call, as far as its groups and workspaces go. */
  function covers(caller: Caller, { tool, workspaceId = '' }: TaskState): boolean {
    const workspace = workspaces.byId(workspaceId);
    const reaches = workspace ? guard.reaches(caller, workspace) : !caller.scope.workspaces;
    return reaches && !actionRefusal(caller, { changes: false, group: catalog.named(tool)?.tool.group });
  }

  /** The token's own task, or one that its member made with another. Any other is not found. */
  function find(caller: Caller, typed: string): TaskState {
    const id = typed.trim();
    const maker = tasks.callerOf(caller.member.id, id) ?? caller.id;
    const task = tasks.find(maker, id);
    return maker === caller.id || covers(caller, task) ? task : tasks.find(caller.id, id);
  }

  /** A result is given only while the token has its tool's group and its workspace. Why a call failed is always told. */
  function collect(caller: Caller, task: TaskState): TaskState {
    if (!task.result || task.result.isError) return task;
    // The token may have been narrowed during the wait.
    const current = credentials.current(caller);
    const group = catalog.named(task.tool)?.tool.group;
    const workspace = workspaces.byId(task.workspaceId ?? '');
    const hasGroup = current && !actionRefusal(current, { changes: false, group });
    if (hasGroup && (!workspace || guard.reaches(current, workspace))) return task;
    throw new BerthError(
      'E_DENIED',
      `This ${task.tool} call is done, but the token no longer includes that tool or its workspace, so its result is withheld. Ask for a wider token.`,
    );
  }

  return [
    serverTool({
      name: 'task_result',
      title: 'Get task result',
      group: 'tasks',
      description:
        'Waits for a call that returned a task id because it ran long or awaits approval, and gives its status and result.',
      annotations: READS,
      input: { id: z.string(), wait_ms: z.int().min(0).optional() },
      async run({ id, wait_ms = Infinity }, { caller, waitLeftMs }) {
        const task = find(caller, id);
        if (task instanceof Task) await task.wait(Math.min(wait_ms, waitLeftMs()));
        return collect(caller, task);
      },
      render: describeTask,
    }),
    serverTool({
      name: 'task_cancel',
      title: 'Cancel task',
      group: 'tasks',
      description: 'Cancels a running or pending task. What it has already done stays.',
      annotations: { ...CHANGES, idempotentHint: true },
      input: { id: z.string() },
      async run({ id }, { caller, waitLeftMs }) {
        const task = find(caller, id);
        if (task instanceof Task) {
          if (task.callerId !== caller.id && actionRefusal(caller, { changes: true }))
            throw new BerthError('E_DENIED', "A token that only reads cannot cancel another token's task.");
          task.cancel();
          await task.wait(Math.min(CANCEL_WAIT_MS, waitLeftMs()));
        }
        return collect(caller, task);
      },
      render: describeTask,
    }),
  ];
});
