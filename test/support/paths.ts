import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(PROJECT, 'dist/server/main.js');

/** Shared by every test's server, so that the daemon's bundle is assembled once. */
export const BUNDLE_CACHE = join(PROJECT, '.cache/test/daemon');

/** One line for each tool call that a test made. */
export const CALLED_TOOLS = join(PROJECT, '.cache/test/called-tools');
