import { type Entry, MAX_PAGE_ENTRIES } from '../../protocol/history/tree.ts';

const USUAL_PAGE_ENTRIES = 64;

/** Pages end at names chosen by their hash, so that adding an entry to a large folder changes one page of it. */
export function* pagesOf(entries: Entry[]): Generator<Buffer> {
  let start = 0;
  for (const [index, { name }] of entries.entries()) {
    const end = index + 1;
    if (end < entries.length && end - start < MAX_PAGE_ENTRIES && !endsPage(name)) continue;
    yield Buffer.from(JSON.stringify(entries.slice(start, end)), 'latin1');
    start = end;
  }
}

/** FNV-1a, whose high bits are the well mixed ones. */
function endsPage(name: string): boolean {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return Math.imul(hash, 0x9e3779b1) >>> 0 < 2 ** 32 / USUAL_PAGE_ENTRIES;
}
