import { posix } from 'node:path';
import picomatch from 'picomatch';
import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';

/** The kernel's limits. Nothing longer names a file, and a glob need not be tried on it. */
const LONGEST_PATH = 4096;
const TOO_LONG_A_NAME = /(?:^|\/)[^/]{256}/;

/** The absolute path that a typed one spells. Symlinks are the workspace's own business, and are not followed. */
export function spelledPath(typed: string, folder = '.'): string {
  return posix.resolve(SANDBOX.files, folder, typed);
}

/** A glob as in `.gitignore`: with no inner slash it matches at any depth, and a folder stands for all in it. */
export class PathPattern {
  private readonly matcher: (path: string) => boolean;
  private readonly base: string;

  constructor(text: string) {
    const glob = text.replace(/\/+(\*\*)?$/, '');
    const isAnchored = /\/./.test(text) || glob === '.' || glob === '';
    const inWorkspace = posix.join(SANDBOX.files, glob);
    const isFromRoot = glob === SANDBOX.files || glob.startsWith(`${SANDBOX.files}/`);
    // A leading slash means the workspace to some people and the sandbox's root to others.
    const anchored = isFromRoot ? [glob] : [inWorkspace, ...(glob.startsWith('/') ? [glob] : [])];
    const globs = isAnchored && !glob.startsWith('**/') ? anchored : [`/**/${glob}`];
    this.matcher = picomatch(
      globs.flatMap((each) => [each, `${each}/**`]),
      { dot: true, flags: 's' },
    );
    this.base = picomatch.scan(globs[0] as string).base;
  }

  matches(path: string): boolean {
    return path.length <= LONGEST_PATH && !TOO_LONG_A_NAME.test(path) && this.matcher(path);
  }

  /** Whether moving or deleting this folder takes along the place that the pattern names. */
  liesUnder(folder: string): boolean {
    return `${this.base}/`.startsWith(`${folder}/`);
  }
}
