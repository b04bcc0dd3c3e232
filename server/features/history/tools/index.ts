import { defineTools } from '../../../kernel/tools/tool.ts';
import type { History } from '../history.ts';
import { createCheckpoint, listCheckpoints, restoreCheckpoint } from './checkpoints.ts';
import { showChanges } from './show-changes.ts';

export const historyTools = defineTools((history: History) =>
  [createCheckpoint, listCheckpoints, showChanges, restoreCheckpoint].map((declare) => declare(history)),
);
