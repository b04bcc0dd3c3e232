import type { History } from '../../history/history.ts';
import type { Tool } from '../tool.ts';
import { createCheckpoint, listCheckpoints, restoreCheckpoint } from './checkpoints.ts';
import { showChanges } from './show-changes.ts';

export function historyTools(history: History): Tool[] {
  return [createCheckpoint, listCheckpoints, showChanges, restoreCheckpoint].map((declare) => declare(history));
}
