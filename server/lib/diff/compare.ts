import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { searchHunks } from './hunks.ts';

const QUICK_CHARACTERS = 128 * 1024;
const QUICK_MS = 15;

/** The hunks of a unified diff. One that is not quick gets a thread of its own, so that it holds up nothing else. */
export async function compareTexts(oldText: string, newText: string): Promise<string> {
  const isSmall = oldText.length + newText.length <= QUICK_CHARACTERS;
  const quick = isSmall ? searchHunks(oldText, newText, QUICK_MS) : undefined;
  if (quick !== undefined) return quick;
  const worker = new Worker(createRequire(import.meta.url).resolve('#dist/server/diff-hunks.js'), {
    workerData: [oldText, newText],
    resourceLimits: { maxYoungGenerationSizeMb: 16, maxOldGenerationSizeMb: 1024 },
  });
  const [hunks] = await once(worker, 'message');
  return hunks;
}
