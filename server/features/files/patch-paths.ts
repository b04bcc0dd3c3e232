import { patchPaths } from '../../../sandbox-image/protocol/patch/parse.ts';
import { Mutex } from '../../lib/mutex.ts';
import { inThread } from '../../lib/thread.ts';

const QUICK_CHARACTERS = 256 * 1024;
/** One long patch at a time, to bound memory. */
const mutex = new Mutex();

/** The paths that a patch would touch. A long one is read in a thread, so that it holds up no other call. */
export async function readPatchPaths(patch: string): Promise<string[]> {
  if (patch.length <= QUICK_CHARACTERS) return patchPaths(patch);
  return mutex.run('patch', () => inThread('patch-paths', { workerData: patch }));
}
