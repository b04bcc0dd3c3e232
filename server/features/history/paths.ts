import { posix } from 'node:path';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { toByteString } from '../../../sandbox-image/protocol/history/tree.ts';
import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import { MAX_PATH_BYTES } from '../../../sandbox-image/protocol/limits.ts';

/**
 * Turns a path as typed into its form in a checkpoint's tree. It is only looked up there, so no symlink is followed.
 */
export function treePath(typed: string): string {
  if (typed.length > MAX_PATH_BYTES)
    throw new BerthError('E_INVALID_PATH', `A path may have ${MAX_PATH_BYTES} bytes. Name a folder above it.`);
  const path = posix.relative(SANDBOX.files, posix.resolve(SANDBOX.files, typed));
  if (path !== '..' && !path.startsWith('../')) return toByteString(path);
  throw new BerthError(
    'E_OUTSIDE_WORKSPACE',
    `${typed.slice(0, 300)} is outside the workspace. Only what is under ${SANDBOX.files} is compared. A restore with home takes paths that begin with ~/.`,
  );
}

export function isHomePath(typed: string): boolean {
  return typed === '~' || typed.startsWith('~/');
}

/** The same as `treePath`, for a path that begins with `~`. */
export function homeTreePath(typed: string): string {
  const path = posix.normalize(`.${typed.slice(1)}`);
  if (path !== '..' && !path.startsWith('../')) return treePath(path);
  throw new BerthError('E_OUTSIDE_WORKSPACE', `${typed.slice(0, 300)} is outside the home folder. Leave out the "..".`);
}
