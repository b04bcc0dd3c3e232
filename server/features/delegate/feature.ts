import type { Tasks } from '../../kernel/calls/tasks.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Database } from '../../kernel/store/database.ts';
import { delegateTask } from './delegate-task.ts';
import type { DelegateSettings } from './settings.ts';

interface Dependencies {
  settings: DelegateSettings;
  database: Database;
  tasks: Tasks;
}

export const delegateFeature = defineFeature((deps: Dependencies) => ({ tools: [delegateTask(deps)] }));
