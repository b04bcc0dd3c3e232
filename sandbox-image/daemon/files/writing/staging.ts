import { accessSync, constants, existsSync, lstatSync, mkdirSync, type Stats } from 'node:fs';
import { chmod, copyFile, open, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { requireRegular } from '../regular-file.ts';
import type { Step } from './steps.ts';

const PERMISSION_BITS = 0o7777;

export interface FileChange {
  /** A real path, from `WorkspacePaths`. */
  path: string;
  /** `null` removes the file or symlink. */
  content: Uint8Array | AsyncIterable<Uint8Array> | null;
  append?: boolean;
  /** By default a file keeps its mode. */
  mode?: number;
  /** The file as it was read, or `null` if it was absent. If a command has changed it since, nothing is written. */
  basedOn?: Stats | null;
}

export interface Plan {
  change: FileChange;
  step: Step;
  old: Stats | undefined;
}

/** Decides how a change will land, and touches nothing. `stem` is an unused path in the journal's folder. */
export function plan(change: FileChange, name: string, stem: string): Plan {
  const { path, content, mode } = change;
  const old = lstatSync(path, { throwIfNoEntry: false });
  if (old && !(content === null && old.isSymbolicLink())) requireRegular(old, name);
  // A rename would get past a read-only mode.
  if (old && content !== null) accessSync(path, constants.W_OK);
  const kind = kindOf(change, old);
  const inPlace = kind === 'overwrite' || kind === 'append';
  const scratch = inPlace ? stem : join(dirname(path), `.berth-${basename(stem)}`);
  const newFolders: string[] = [];
  for (let folder = dirname(path); !old && !existsSync(folder); folder = dirname(folder)) newFolders.push(folder);
  const step: Step = {
    kind,
    path,
    staged: `${scratch}.new`,
    backup: `${scratch}.old`,
    oldSize: old?.size ?? 0,
    oldMode: (old?.mode ?? 0) & PERMISSION_BITS,
    mode,
    newFolders,
  };
  return { change, step, old };
}

/** Does all that is slow or needs disk space, away from the file itself. */
export async function stage({ change, step, old }: Plan): Promise<void> {
  if (change.content === null) return;
  if (step.newFolders.length > 0) mkdirSync(dirname(step.path), { recursive: true });
  const file = await open(step.staged, 'wx', old ? 0o600 : 0o666);
  try {
    await writeFile(file, change.content);
    if (old && step.kind === 'replace' && (await file.stat()).gid !== old.gid) await file.chown(old.uid, old.gid);
    if (step.kind === 'replace') await file.chmod(step.mode ?? step.oldMode);
    else if (step.kind === 'create' && step.mode !== undefined) await file.chmod(step.mode);
    // Without this, a power cut soon after the rename can leave an empty file in place of the old one.
    if (step.kind === 'replace') await file.datasync();
  } finally {
    await file.close();
  }
  if (step.kind === 'overwrite') {
    await copyFile(step.path, step.backup);
    await chmod(step.backup, 0o600);
  }
}

export function isStale({ change: { path, basedOn } }: Plan): boolean {
  if (basedOn === undefined) return false;
  const now = lstatSync(path, { throwIfNoEntry: false });
  return now?.ino !== basedOn?.ino || now?.size !== basedOn?.size || now?.mtimeMs !== basedOn?.mtimeMs;
}

function kindOf({ path, content, append }: FileChange, old: Stats | undefined): Step['kind'] {
  if (content === null) return 'remove';
  if (!old) return 'create';
  if (append) return 'append';
  return old.nlink === 1 && isOurs(old) && allowsRename(dirname(path), old) ? 'replace' : 'overwrite';
}

function isOurs({ uid, gid }: Stats): boolean {
  return uid === process.geteuid?.() && gid === process.getegid?.();
}

/** Not in a folder that is closed to us, nor for a file that is mounted there from another file system. */
function allowsRename(folder: string, file: Stats): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return lstatSync(folder).dev === file.dev;
  } catch {
    return false;
  }
}
