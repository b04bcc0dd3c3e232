import type { Tool } from '../../../kernel/tools/tool.ts';
import type { History } from '../history.ts';
import { createCheckpoint, listCheckpoints, restoreCheckpoint } from './checkpoints.ts';
import { showChanges } from './show-changes.ts';

export function historyTools(history: History): Tool[] {
  return [createCheckpoint, listCheckpoints, showChanges, restoreCheckpoint].map((declare) => declare(history));
}
