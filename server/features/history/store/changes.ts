import { setImmediate } from 'node:timers/promises';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Entry, fromByteString } from '../../../../sandbox-image/protocol/history/tree.ts';
import type { ChangedFile, Changes, ChangesQuery } from '../model.ts';
import { differences, entryAt, omissionsOf, type Pair } from './compare.ts';
import type { Objects } from './objects.ts';

/** Past this, the remaining files are listed without their diffs. */
const DIFF_BUDGET_MS = 5000;

/**
 * Git's internal files. Its configuration and hooks are excepted, and shown like any file, because they decide what
 * runs.
 */
const GIT_RECORDS = /(^|\/)\.git\/(?!config$|hooks(\/|$))/;
const GIT_FOLDER = /(^|\/)\.git$/;

export async function describeChanges(
  objects: Objects,
  from: string,
  to: string,
  { path = '', offset, limit, diffCharacters }: ChangesQuery,
): Promise<Omit<Changes, 'from'>> {
  const whole = { path, before: entryAt(objects, from, path), after: entryAt(objects, to, path) };
  if (!whole.before && !whole.after) throw notInEitherTree(path);
  const page: Pair[] = [];
  let total = 0;
  for (const pair of /(^|\/)\.git(\/|$)/.test(path) ? differences(objects, whole) : collapseGit(objects, whole)) {
    if (total++ >= offset && page.length < limit) page.push(pair);
    if (total % 10_000 === 0) await setImmediate();
  }
  const diff = diffCharacters > 0 ? await diffOf(objects, page, diffCharacters) : { diff: '', diffTruncated: false };
  const isCompared = whole.before?.type !== 'omitted' && whole.after?.type !== 'omitted';
  return { total, isCompared, files: page.map(describeFile), ...diff, leftOut: omissionsOf(objects, to) };
}

export function notInEitherTree(path: string): BerthError {
  return new BerthError(
    'E_NOT_FOUND',
    `${fromByteString(path).slice(0, 300)} is in neither of the two states. show_changes with no path lists what differs.`,
  );
}

/** Reports all changes to a repository's internal files as one change to its `.git`. */
function* collapseGit(objects: Objects, whole: Pair): Generator<Pair> {
  const isOpaque = ({ path, before, after }: Pair): boolean =>
    GIT_RECORDS.test(path) || (GIT_FOLDER.test(path) && !(before && after));
  const folded = new Set<string>();
  for (const pair of differences(objects, whole, isOpaque)) {
    const match = GIT_RECORDS.exec(pair.path);
    const path = match && pair.path.slice(0, match.index + match[0].length - 1);
    if (path === null) yield pair;
    else if (!folded.has(path)) {
      folded.add(path);
      const folder: Entry = { name: '.git', type: 'folder', mode: -1, parts: [] };
      yield { path, before: folder, after: folder };
    }
  }
}

async function diffOf(
  objects: Objects,
  pairs: Pair[],
  most: number,
): Promise<{ diff: string; diffTruncated: boolean }> {
  const { patchOf } = await import('./patch.ts');
  const deadline = performance.now() + DIFF_BUDGET_MS;
  let diff = '';
  for (const pair of pairs) {
    if (performance.now() > deadline) return { diff, diffTruncated: true };
    diff += await patchOf(objects, pair);
    if (diff.length > most) return { diff: diff.slice(0, diff.lastIndexOf('\n', most - 1) + 1), diffTruncated: true };
    await setImmediate();
  }
  return { diff, diffTruncated: false };
}

function describeFile({ path, before, after }: Pair): ChangedFile {
  const side = (entry: Entry | undefined): ChangedFile['before'] =>
    entry && {
      type: entry.type,
      mode: (entry.type === 'file' || entry.type === 'folder') && entry.mode >= 0 ? entry.mode.toString(8) : undefined,
      size: entry.type === 'file' ? entry.size : undefined,
    };
  const status = before ? (after ? 'modified' : 'deleted') : 'added';
  return { path: fromByteString(path) || '.', status, before: side(before), after: side(after) };
}
