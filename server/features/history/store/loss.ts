import { type Entry, hashOf } from '../../../../sandbox-image/protocol/history/tree.ts';
import { differences, type Pair } from './compare.ts';
import type { Objects } from './objects.ts';

export interface Loss {
  changed: number;
  /** Files that are gone, emptied, or no longer covered. */
  lost: number;
  /** The same for two losses in the same folder, whatever the files were named. */
  place: string;
}

export function measureLoss(objects: Objects, from: string, to: string): Loss {
  let changed = 0;
  let lost = 0;
  let common: string[] | undefined;
  const topFolders = new Set<string>();
  for (const pair of differences(objects, { path: '', before: objects.top(from), after: objects.top(to) })) {
    changed++;
    const files = filesLost(objects, pair);
    if (files === 0) continue;
    lost += files;
    const folders = pair.path.split('/').slice(0, pair.before?.type === 'folder' ? undefined : -1);
    const fork = common?.findIndex((name, index) => name !== folders[index]) ?? -1;
    common = fork < 0 ? (common ?? folders) : folders.slice(0, fork);
    topFolders.add(folders[0] ?? '');
  }
  // Losses across the top folder are told apart by the folders in it, so that `src tests` is not `dist build`.
  return { changed, lost, place: hashOf(Buffer.from(JSON.stringify([common, [...topFolders]]))) };
}

function filesLost(objects: Objects, { before, after }: Pair): number {
  if (before?.type === 'folder' && after?.type === 'omitted')
    return before.parts.reduce((sum, part) => sum + objects.totals(part).files, 0);
  if (hasContent(before)) return hasContent(after) ? 0 : 1;
  return !after && (before?.type === 'file' || before?.type === 'link') ? 1 : 0;
}

function hasContent(entry: Entry | undefined): boolean {
  return entry?.type === 'file' && entry.size > 0;
}
