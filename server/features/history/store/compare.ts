import {
  childPath,
  type Entry,
  type FolderEntry,
  fromByteString,
  sameParts,
} from '../../../../sandbox-image/protocol/history/tree.ts';
import type { Omissions } from '../model.ts';
import type { Objects } from './objects.ts';

const LISTED_OMISSIONS = 10;

/** The entries of two trees at one path. */
export interface Pair {
  path: string;
  before?: Entry;
  after?: Entry;
}

export function asFolder(entry: Entry | undefined): FolderEntry | undefined {
  return entry?.type === 'folder' ? entry : undefined;
}

function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a?.type === 'link') return b?.type === 'link' && a.target === b.target;
  if (a?.type === 'omitted') return b?.type === 'omitted';
  return a !== undefined && b?.type === a.type && a.mode === b.mode && sameParts(a.parts, b.parts);
}

/** The entries that differ directly under a pair, by name. Pages that both sides share are never read. */
export function differingChildren(objects: Objects, { path, before, after }: Pair): Pair[] {
  const parts = { before: new Set(asFolder(before)?.parts), after: new Set(asFolder(after)?.parts) };
  const pairs = new Map<string, Pair>();
  for (const [side, other] of [
    ['before', 'after'],
    ['after', 'before'],
  ] as const) {
    for (const part of parts[side]) {
      for (const entry of parts[other].has(part) ? [] : objects.page(part)) {
        // Only the top folder has no name.
        if (entry.name === '') continue;
        const pair = pairs.get(entry.name) ?? { path: childPath(path, entry.name) };
        pair[side] = entry;
        pairs.set(entry.name, pair);
      }
    }
  }
  return [...pairs.values()]
    .filter((pair) => !isSame(pair.before, pair.after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/**
 * Every difference at or under a pair. A folder counts as one only if its mode changed, or if it is empty and was added
 * or removed. `isOpaque` makes a whole folder a single difference.
 */
export function* differences(objects: Objects, pair: Pair, isOpaque?: (pair: Pair) => boolean): Generator<Pair> {
  const { before, after } = pair;
  if (isSame(before, after)) return;
  const [oldFolder, newFolder] = [asFolder(before), asFolder(after)];
  const folder = oldFolder ?? newFolder;
  if (!folder || before?.type === 'omitted' || after?.type === 'omitted' || isOpaque?.(pair)) return yield pair;
  const isItself = oldFolder && newFolder ? oldFolder.mode !== newFolder.mode : (before && after) || !folder.parts[0];
  if (isItself) yield pair;
  for (const child of differingChildren(objects, pair)) yield* differences(objects, child, isOpaque);
}

export function entryAt(objects: Objects, root: string, path: string): Entry | undefined {
  let entry: Entry | undefined = objects.top(root);
  for (const name of path === '' ? [] : path.split('/')) {
    if (entry?.type === 'omitted') return entry;
    const parts: string[] = asFolder(entry)?.parts ?? [];
    entry = undefined;
    for (const part of parts) entry ??= objects.page(part).find((each) => each.name === name);
  }
  return entry;
}

export function omissionsOf(objects: Objects, root: string): Omissions {
  const first: Omissions['first'] = [];
  function search(page: string, folder: string): void {
    if (first.length >= LISTED_OMISSIONS || objects.totals(page).omitted === 0) return;
    for (const entry of objects.page(page)) {
      const path = childPath(folder, entry.name);
      if (entry.type === 'omitted') first.push({ path: fromByteString(path).slice(0, 300), reason: entry.reason });
      for (const part of asFolder(entry)?.parts ?? []) search(part, path);
    }
  }
  search(root, '');
  return { count: objects.totals(root).omitted, first: first.slice(0, LISTED_OMISSIONS) };
}
