import { inThread } from '../thread.ts';
import { searchHunks } from './hunks.ts';

const QUICK_CHARACTERS = 128 * 1024;
const QUICK_MS = 15;

/** The hunks of a unified diff. One that is not quick gets a thread of its own, so that it holds up nothing else. */
export async function compareTexts(oldText: string, newText: string): Promise<string> {
  const isSmall = oldText.length + newText.length <= QUICK_CHARACTERS;
  const quick = isSmall ? searchHunks(oldText, newText, QUICK_MS) : undefined;
  if (quick !== undefined) return quick;
  return inThread('diff-hunks', {
    workerData: [oldText, newText],
    resourceLimits: { maxYoungGenerationSizeMb: 16, maxOldGenerationSizeMb: 1024 },
  });
}
