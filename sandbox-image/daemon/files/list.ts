import { type Dirent, lstatSync, readlinkSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { Request } from '../handlers.ts';
import { ResultBudget } from '../result-budget.ts';
import { globMatcher } from '../search/glob-matcher.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';

type Output = FileOutput<'files.list'>;
type Entry = Output['entries'][number];

/** Listed, but opened only when named: their insides would crowd out the project's own files. */
const BULKY_FOLDERS = new Set(['.git', 'node_modules']);

/** Goes level by level, so that a listing that is cut loses its deepest entries first. */
export async function listFiles(
  { paths }: FileServices,
  { path: typed, depth, includeHidden, ignore, offset }: FileInput<'files.list'>,
  request: Request,
): Promise<Output> {
  const root = paths.resolve(typed);
  const name = paths.display(root);
  if (!statSync(root).isDirectory()) {
    throw new BerthError('E_NOT_A_DIRECTORY', `${name} is not a folder. read_text_file reads a file.`);
  }
  const ignores = await Promise.all(ignore.map((glob) => globMatcher(glob.replace(/\/+$/, ''))));
  const isIgnored = (path: string): boolean =>
    ignores.some((matches) => matches(relative(root, path)) || matches(paths.display(path)));

  const listing: Output = { path: name, entries: [], hiddenSkipped: 0, ignoredSkipped: 0, truncated: false };
  const budget = new ResultBudget();
  const folders: { path: string; level: number; entry?: Entry }[] = [{ path: root, level: 1 }];
  let seen = 0;
  walk: for (const folder of folders) {
    request.signal.throwIfAborted();
    const children = await readdir(folder.path, { withFileTypes: true }).catch((error) => {
      if (folder.path === root) throw error;
      if (folder.entry) folder.entry.unopened = 'unreadable';
      return [];
    });
    for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder.path, child.name);
      if (!includeHidden && child.name.startsWith('.')) listing.hiddenSkipped++;
      else if (isIgnored(path)) listing.ignoredSkipped++;
      else {
        const entry = seen++ < offset ? undefined : describe(child, path, paths.display(path));
        if (child.isDirectory() && folder.level < depth) {
          if (!BULKY_FOLDERS.has(child.name)) folders.push({ path, level: folder.level + 1, entry });
          else if (entry) entry.unopened = 'skipped';
        }
        if (entry && !budget.admits(entry)) {
          listing.truncated = true;
          listing.nextOffset = seen - 1;
          break walk;
        }
        if (entry) listing.entries.push(entry);
      }
    }
  }
  const treeOrder = (entry: Entry): string => entry.path.replaceAll('/', '\0');
  listing.entries.sort((a, b) => (treeOrder(a) < treeOrder(b) ? -1 : 1));
  return listing;
}

function describe(child: Dirent, path: string, name: string): Entry {
  if (child.isDirectory()) return { path: name, type: 'directory', size: 0 };
  try {
    if (child.isSymbolicLink()) return { path: name, type: 'symlink', size: 0, target: readlinkSync(path) };
    return { path: name, type: child.isFile() ? 'file' : 'other', size: lstatSync(path).size };
  } catch {
    // It went away meanwhile, or its name is not UTF-8.
    return { path: name, type: 'other', size: 0 };
  }
}
