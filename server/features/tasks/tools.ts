import { z } from 'zod';
import { describeTask, Task } from '../../kernel/calls/task.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import { CHANGES, defineTools, READS, serverTool } from '../../kernel/tools/tool.ts';

const CANCEL_WAIT_MS = 10_000;

export const taskTools = defineTools((tasks: Tasks) => {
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
        const task = tasks.find(caller.id, id);
        if (task instanceof Task) await task.wait(Math.min(wait_ms, waitLeftMs()));
        return task;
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
        const task = tasks.find(caller.id, id);
        if (task instanceof Task) {
          task.cancel();
          await task.wait(Math.min(CANCEL_WAIT_MS, waitLeftMs()));
        }
        return task;
      },
      render: describeTask,
    }),
  ];
});
