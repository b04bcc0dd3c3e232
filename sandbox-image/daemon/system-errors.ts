import { BerthError, type ErrorCode, errnoOf, messageOf } from '../protocol/errors.ts';

const DISK_FULL: [ErrorCode, string] = [
  'E_NO_SPACE',
  'could not be written: the disk is full. Delete files, then try again.',
];
const NOT_ALLOWED: [ErrorCode, string] = [
  'E_PERMISSION',
  "is not open to the workspace's user. `ls -l` shows its mode and owner.",
];
const EXHAUSTED: [ErrorCode, string] = [
  'E_BUSY',
  'could not be used: the workspace is out of processes, memory or open files. Stop something, then try again.',
];

const EXPLANATIONS: Record<string, [ErrorCode, string]> = {
  ENOENT: ['E_NOT_FOUND', 'does not exist. list_files and glob_files show what does.'],
  EEXIST: ['E_EXISTS', 'already exists. Choose another path, or remove it first.'],
  ENOTEMPTY: ['E_EXISTS', 'is a folder that is not empty. Choose another path, or empty it first.'],
  EISDIR: ['E_IS_DIRECTORY', 'is a folder. list_files shows what it holds.'],
  ENOTDIR: ['E_NOT_A_DIRECTORY', 'treats a file as a folder. Check each part of the path.'],
  ELOOP: ['E_INVALID_PATH', 'runs into a loop of symlinks. `ls -l` shows where they point.'],
  ENAMETOOLONG: ['E_INVALID_PATH', 'is too long. A name may have 255 bytes, and a path 4,095.'],
  ENXIO: ['E_NOT_A_FILE', 'is a socket, pipe or device. Use a command for it.'],
  EROFS: ['E_PERMISSION', 'is on a read-only file system. Write inside the workspace or its home folder.'],
  EACCES: NOT_ALLOWED,
  EPERM: NOT_ALLOWED,
  ENOSPC: DISK_FULL,
  EDQUOT: DISK_FULL,
  EFBIG: ['E_NO_SPACE', 'could not be written: it would pass the largest file size allowed here.'],
  ETXTBSY: ['E_BUSY', 'is a program that is running. Stop it, then try again.'],
  EBUSY: ['E_BUSY', 'is a mount point or in use by the system, so it cannot be moved or removed.'],
  EAGAIN: EXHAUSTED,
  ENOMEM: EXHAUSTED,
  EMFILE: EXHAUSTED,
};

/** Says what a system error means for `subject`, a path as the agent knows it. */
export function explainSystemError(error: unknown, subject: string): BerthError {
  if (error instanceof BerthError) return error;
  const known = EXPLANATIONS[errnoOf(error) ?? ''];
  if (known) return new BerthError(known[0], `${subject.slice(0, 300)} ${known[1]}`);
  return new BerthError('E_INTERNAL', `The workspace failed unexpectedly: ${messageOf(error)}`);
}
