import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { BerthError, errnoOf } from '../protocol/errors.ts';
import { SANDBOX } from '../protocol/layout.ts';
import { MAX_PATH_BYTES } from '../protocol/limits.ts';
import { explainSystemError } from './system-errors.ts';

/** The kernel's own limit. It sees no loop that passes through a missing folder. */
const MAX_LINK_HOPS = 40;

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Turns the paths that an agent types into real ones, and back. */
export class WorkspacePaths {
  readonly root: string;
  fullAccess = false;

  constructor(root: string) {
    this.root = realpathSync(root);
  }

  /** The real path with every symlink followed. It need not exist. */
  resolve(typed: string): string {
    return this.confine(typed, followLinks);
  }

  /** Like `resolve`, but a symlink in last place is the entry meant: for moving and deleting. */
  resolveEntry(typed: string): string {
    return this.confine(typed, (path) => join(followLinks(dirname(path)), basename(path)));
  }

  /** How results name a real path: relative inside the workspace, absolute outside it. */
  display(path: string): string {
    return isInside(this.root, path) ? relative(this.root, path) || '.' : path;
  }

  private confine(typed: string, follow: (path: string) => string): string {
    if (typed.includes('\0')) throw new BerthError('E_INVALID_PATH', 'A path cannot hold a NUL character. Remove it.');
    const written =
      isAbsolute(typed) && isInside(SANDBOX.files, typed) ? `.${typed.slice(SANDBOX.files.length)}` : typed;
    let real: string;
    try {
      requireShort(typed);
      real = follow(resolve(this.root, written));
    } catch (error) {
      throw explainSystemError(error, typed);
    }
    if (this.fullAccess || isInside(this.root, real)) return real;
    throw new BerthError(
      'E_OUTSIDE_WORKSPACE',
      `${typed.slice(0, 300)} leads outside the workspace. File tools take paths under ${SANDBOX.files}; a command can reach the rest of the sandbox.`,
    );
  }
}

function requireShort(path: string): void {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw Object.assign(new Error('Too long.'), { code: 'ENAMETOOLONG' });
}

function followLinks(path: string, hops = 0): string {
  if (hops > MAX_LINK_HOPS) throw Object.assign(new Error('Too many links.'), { code: 'ELOOP' });
  requireShort(path);
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') throw error;
  }
  const entry = join(followLinks(dirname(path), hops), basename(path));
  let target: string;
  try {
    target = readlinkSync(entry);
  } catch {
    return entry;
  }
  // A dangling link: writing through it would create its target.
  return followLinks(resolve(dirname(entry), target), hops + 1);
}
