import { posix } from 'node:path';
import picomatch from 'picomatch';
import { SANDBOX } from '../../../../sandbox-image/protocol/layout.ts';
import { MAX_PATH_BYTES } from '../../../../sandbox-image/protocol/limits.ts';

/** Whether the path is within the kernel's length limits. A longer one names no file, so no glob is tried on it. */
function canExist(path: string): boolean {
  return path.length < 256 || (path.length <= 4096 && !/\/[^/]{256}/.test(path));
}

/**
 * Resolves a typed path to an absolute one, as text. Symlinks are not followed, because they are inside the workspace.
 */
export function spelledPath(typed: string, folder = '.'): string {
  // Each part is cut to the longest path that a tool or the kernel accepts.
  const parts = [folder, typed].map((part) => part.slice(0, MAX_PATH_BYTES + 1));
  return posix.resolve(SANDBOX.files, ...parts);
}

/** A glob as in `.gitignore`: with no inner slash it matches at any depth, and a folder stands for all in it. */
export class PathPattern {
  private readonly matcher: RegExp;
  private readonly base: string;

  constructor(text: string) {
    const glob = text.replace(/\/+(\*\*)?$/, '').replace(/[()]/g, '\\$&');
    const isAnchored = /\/./.test(text) || glob === '.' || glob === '';
    const inWorkspace = posix.join(SANDBOX.files, glob);
    const isFromRoot = glob === SANDBOX.files || glob.startsWith(`${SANDBOX.files}/`);
    // A leading slash is read both ways, because it means the workspace to some people and the sandbox's root to
    // others.
    const anchored = isFromRoot ? [glob] : [inWorkspace, ...(glob.startsWith('/') ? [glob] : [])];
    // The second form matches at the root, because to picomatch a leading globstar is at least one folder.
    const anywhere = [`/**/${glob}`, `/${glob.replace(/^(\*\*\/)+/, '')}`];
    const globs = isAnchored && !glob.startsWith('**/') ? anchored : anywhere;
    const sources = globs
      .flatMap((each) => [each, `${each}/**`])
      .map((each) => picomatch.makeRe(each, { dot: true }).source);
    this.matcher = new RegExp(sources.join('|'), 's');
    this.base = picomatch.scan(globs[0] as string, { unescape: true }).base;
  }

  matches(path: string): boolean {
    return canExist(path) && this.matcher.test(path);
  }

  /** Whether the pattern names something under this folder, which moving or deleting the folder would affect. */
  liesUnder(folder: string): boolean {
    return `${this.base}/`.startsWith(`${folder}/`);
  }
}
