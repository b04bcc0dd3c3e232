import type { Tasks } from '../../kernel/calls/tasks.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { taskTools } from './tools.ts';

interface Dependencies {
  tasks: Tasks;
}

export const tasksFeature = defineFeature(({ tasks }: Dependencies) => ({ tools: taskTools(tasks) }));
