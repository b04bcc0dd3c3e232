import { lstatSync, readdirSync, readlinkSync, type Stats, unlinkSync } from 'node:fs';
import { errnoOf } from '../../protocol/errors.ts';
import { FRAME, type ScanRules } from '../../protocol/history/frames.ts';
import {
  CHUNK_BYTES,
  childPath,
  type Entry,
  hashOf,
  MAX_DEPTH,
  type Omission,
  toByteString,
} from '../../protocol/history/tree.ts';
import type { Scanned } from './cache.ts';
import type { Channel } from './channel.ts';
import { chunksOf, onDisk, PERMISSION_BITS, RESTORE_DRAFT, withAccess } from './disk.ts';
import { inodesMappedForWriting } from './mappings.ts';
import { pagesOf } from './pages.ts';

/** What the file tools hold for the moment of a write. */
const STAGED_FILE = /^\.berth-[0-9a-f]{12}-\d+\.(new|old)$/;
/** Errors that say that another program removed or replaced the entry just now. */
const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EISDIR', 'EINVAL'];
const UNREADABLE = ['EACCES', 'EPERM', 'ENAMETOOLONG'];

/** One walk of the working directory, which sends whatever differs from the walk before it. */
export class Scan {
  /** How many entries differed from the walk before. */
  changes = 0;
  private readonly buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  private readonly skipFolders: Set<string>;
  private readonly skipPaths: Set<string>;
  private readonly startedAt = Date.now();
  /** Read after `startedAt`, so that a file which is mapped later has a timestamp too recent to be trusted. */
  private readonly mapped = inodesMappedForWriting();

  constructor(
    private readonly channel: Channel,
    private readonly rules: ScanRules,
  ) {
    this.skipFolders = new Set(rules.skipFolders.map(toByteString));
    this.skipPaths = new Set(rules.skipPaths?.map(toByteString));
  }

  /** The root is a page that holds the workspace's folder, as an entry with no name. */
  run(before: Scanned | undefined): { root: Scanned; hash: string } {
    const root = this.folder('', '', lstatSync('.'), before, 0);
    return { root, hash: this.send(FRAME.page, pagesOf([root.entry]), undefined).parts[0] as string };
  }

  private visit(path: string, name: string, before: Scanned | undefined, depth: number): Scanned | undefined {
    try {
      const stats = lstatSync(onDisk(path));
      if (stats.isDirectory()) return this.folder(path, name, stats, before, depth);
      if (before && !before.children && isUnchanged(before, stats) && !this.mapped.has(stats.ino)) return before;
      this.changes++;
      return this.stamp(this.leaf(path, name, stats, before), stats);
    } catch (error) {
      if (GONE.includes(errnoOf(error) ?? '')) return undefined;
      if (!UNREADABLE.includes(errnoOf(error) ?? '')) throw error;
      return omitted(name, 'unreadable', before);
    }
  }

  private leaf(path: string, name: string, stats: Stats, before: Scanned | undefined): Entry {
    if (stats.isSymbolicLink()) return { name, type: 'link', target: readlinkSync(onDisk(path), 'latin1') };
    if (!stats.isFile()) return { name, type: 'omitted', reason: 'special' };
    // A repository that lacks one pack has lost its history.
    if (stats.size > this.rules.maxFileBytes && !isInGit(path)) return { name, type: 'omitted', reason: 'large' };
    const content = this.send(FRAME.chunk, chunksOf(path, stats, this.buffer), before?.entry.type === 'file' && before);
    return { name, type: 'file', mode: stats.mode & PERMISSION_BITS, ...content };
  }

  private folder(path: string, name: string, stats: Stats, before: Scanned | undefined, depth: number): Scanned {
    if (depth > MAX_DEPTH) return omitted(name, 'deep', before);
    if (depth > 0 && this.skipFolders.has(name) && !isInGit(path)) return omitted(name, 'cache', before);
    if (this.skipPaths.has(path)) return omitted(name, 'cache', before);
    this.channel.showLife();
    const earlier = before?.children;
    const hasSameNames = earlier !== undefined && isUnchanged(before as Scanned, stats);
    const children = withAccess(path, stats, 0o500, () =>
      hasSameNames ? this.revisit(path, earlier, depth) : this.list(path, earlier ?? [], depth),
    );
    if (!children) return omitted(name, 'cache', before);
    const hasSameEntries =
      earlier?.length === children.length && children.every(({ entry }, index) => entry === earlier[index]?.entry);
    if (hasSameNames && hasSameEntries) return before as Scanned;
    this.changes++;
    const pages = pagesOf(children.map(({ entry }) => entry));
    const { parts } = this.send(FRAME.page, pages, earlier && before);
    return { ...this.stamp({ name, type: 'folder', mode: stats.mode & PERMISSION_BITS, parts }, stats), children };
  }

  private revisit(path: string, earlier: Scanned[], depth: number): Scanned[] {
    const children: Scanned[] = [];
    for (const before of earlier) {
      const { name } = before.entry;
      const child = this.visit(childPath(path, name), name, before, depth + 1);
      if (child) children.push(child);
    }
    return children;
  }

  /** Nothing, for a folder that turns out to be a cache. */
  private list(path: string, earlier: Scanned[], depth: number): Scanned[] | undefined {
    const names = readdirSync(onDisk(path), 'latin1').sort();
    if (depth > 0 && !this.rules.whole && isMarkedAsCache(path, names)) return undefined;
    const byName = new Map(earlier.map((before) => [before.entry.name, before]));
    return names.flatMap((name) => {
      if (name === RESTORE_DRAFT) removeDraft(childPath(path, name));
      if (name === RESTORE_DRAFT || STAGED_FILE.test(name)) return [];
      return this.visit(childPath(path, name), name, byName.get(name), depth + 1) ?? [];
    });
  }

  private send(
    kind: number,
    bodies: Iterable<Buffer>,
    before: Scanned | undefined | false,
  ): { size: number; parts: string[] } {
    const sent = new Set(before && 'parts' in before.entry ? before.entry.parts : []);
    const parts: string[] = [];
    let size = 0;
    for (const body of bodies) {
      const hash = hashOf(body);
      if (!sent.has(hash)) this.channel.send(kind, body);
      this.channel.showLife();
      sent.add(hash);
      parts.push(hash);
      size += body.length;
    }
    return { size, parts };
  }

  private stamp(entry: Entry, { ino, mtimeMs, ctimeMs }: Stats): Scanned {
    const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
    const isSettled = ctimeMs + tickMs < this.startedAt && !this.mapped.has(ino);
    return { entry, ino, mtime: mtimeMs, ctime: isSettled ? ctimeMs : -1 };
  }
}

function isUnchanged({ entry, ino, mtime, ctime }: Scanned, stats: Stats): boolean {
  const hasSameSize = entry.type !== 'file' || entry.size === stats.size;
  return ctime === stats.ctimeMs && mtime === stats.mtimeMs && ino === stats.ino && hasSameSize;
}

function omitted(name: string, reason: Omission, before: Scanned | undefined): Scanned {
  if (before?.entry.type === 'omitted' && before.entry.reason === reason) return before;
  return { entry: { name, type: 'omitted', reason }, ino: 0, mtime: 0, ctime: -1 };
}

function isInGit(path: string): boolean {
  return /(^|\/)[^/]*\.git\//.test(path);
}

/** Cargo, pytest and others tag their caches. A Python environment under another name may hold its user's sources. */
function isMarkedAsCache(path: string, names: string[]): boolean {
  return names.includes('CACHEDIR.TAG') || (/(^|\/)\.?v?env$/.test(path) && names.includes('pyvenv.cfg'));
}

/** Left by a restore that was killed. */
function removeDraft(path: string): void {
  try {
    unlinkSync(onDisk(path));
  } catch {
    // It is in no checkpoint either way.
  }
}
