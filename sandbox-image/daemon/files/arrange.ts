import { randomBytes } from 'node:crypto';
import { accessSync, constants, lstatSync, mkdirSync, renameSync, rmSync, type Stats } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import { isInside, type WorkspacePaths } from '../paths.ts';
import { explainSystemError } from '../system-errors.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';
import { copyTree, removeTree } from './trees.ts';

export function createDirectory(
  { paths }: FileServices,
  input: FileInput<'files.createDirectory'>,
): FileOutput<'files.createDirectory'> {
  const path = paths.resolve(input.path);
  return { path: paths.display(path), created: mkdirSync(path, { recursive: true }) !== undefined };
}

export function movePath(
  { paths, writer, trash }: FileServices,
  input: FileInput<'files.move'>,
): Promise<FileOutput<'files.move'>> {
  const from = trash.find(input.from) ?? removable(paths, input.from);
  const to = paths.resolveEntry(input.to);
  const names = { from: paths.display(from), to: paths.display(to) };
  return writer.locks.hold([from, to], async () => {
    const source = lstatSync(from);
    const target = lstatSync(to, { throwIfNoEntry: false });
    if (isInside(from, to)) {
      throw new BerthError('E_INVALID_PATH', `${names.from} cannot move onto or into itself. Choose another path.`);
    }
    // Where letter case is ignored, a file that is renamed only in case finds itself there.
    const isItself = target?.ino === source.ino && from.toLowerCase() === to.toLowerCase() && !isHardLinked(source);
    if (target && !isItself) requireReplaceable(source, target, input.overwrite, names);
    if (!target && input.to.endsWith('/') && !source.isDirectory()) {
      throw new BerthError('E_INVALID_PATH', `to is the whole new path, such as ${join(names.to, basename(from))}.`);
    }
    try {
      mkdirSync(dirname(to), { recursive: true });
      await move(from, to);
      // Renaming one hard link onto another does nothing.
      if (target?.ino === source.ino && isHardLinked(source)) rmSync(from, { force: true });
    } catch (error) {
      throw explainSystemError(error, errnoOf(error) === 'ENOTEMPTY' ? names.to : `${names.from} or ${names.to}`);
    }
    return { ...names, replaced: !!target && !isItself };
  });
}

export function deletePath(
  { paths, writer, trash }: FileServices,
  { path: typed, recursive, permanent }: FileInput<'files.delete'>,
): Promise<FileOutput<'files.delete'>> {
  const path = (permanent && trash.find(typed)) || removable(paths, typed);
  const name = paths.display(path);
  return writer.locks.hold([path], async () => {
    if (lstatSync(path).isDirectory() && !recursive && !(await isEmpty(path))) {
      throw new BerthError(
        'E_IS_DIRECTORY',
        `${name} is a folder that is not empty. recursive: true deletes all it holds.`,
      );
    }
    accessSync(dirname(path), constants.W_OK);
    if (!permanent) return { path: name, trashPath: await trash.take({ path, name }) };
    await removeTree(path).catch((error) => {
      throw explainSystemError(error, name);
    });
    return { path: name };
  });
}

function removable(paths: WorkspacePaths, typed: string): string {
  const path = paths.resolveEntry(typed);
  if (!isInside(path, paths.root)) return path;
  throw new BerthError(
    'E_PROTECTED_PATH',
    'The workspace itself cannot be moved or deleted. Name something inside it.',
  );
}

function isHardLinked(stats: Stats): boolean {
  return !stats.isDirectory() && stats.nlink > 1;
}

function requireReplaceable(
  source: Stats,
  target: Stats,
  overwrite: boolean,
  names: { from: string; to: string },
): void {
  if (target.isDirectory() && !(overwrite && source.isDirectory())) {
    const inside = join(names.to, basename(names.from));
    throw new BerthError('E_EXISTS', `${names.to} is an existing folder. to is the whole new path, such as ${inside}.`);
  }
  if (!overwrite) throw new BerthError('E_EXISTS', `${names.to} already exists. overwrite: true replaces it.`);
  if (source.isDirectory() && !target.isDirectory()) {
    throw new BerthError('E_NOT_A_DIRECTORY', `${names.to} is a file, which a folder cannot replace. Delete it first.`);
  }
}

/** Across file systems the copy is made beside its target, so that the target appears whole or not at all. */
async function move(from: string, to: string): Promise<void> {
  try {
    return renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== 'EXDEV') throw error;
  }
  accessSync(dirname(from), constants.W_OK);
  const staged = join(dirname(to), `.berth-${randomBytes(6).toString('hex')}.new`);
  await copyTree(from, staged);
  try {
    renameSync(staged, to);
  } finally {
    await removeTree(staged);
  }
  await removeTree(from);
}

async function isEmpty(path: string): Promise<boolean> {
  for await (const _entry of await opendir(path)) return false;
  return true;
}
