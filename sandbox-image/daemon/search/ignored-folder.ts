import { join, relative } from 'node:path';
import { loadFile } from '../files/regular-file.ts';
import { isInside } from '../paths.ts';

/** A name that no rule mentions, so that only a rule for everything in a folder (`dist/*`) matches it. */
const ANY_CHILD = '\x01';

/** Skipped even where no `.gitignore` says so: an unpacked package or a new project has none. */
export const DEPENDENCY_FOLDERS = ['node_modules', '.venv'];

/**
 * Whether `folder` holds dependencies, or a `.gitignore` above it leaves all of it out. ripgrep would enter it when
 * named, but still apply the project's rules inside, and so miss `node_modules/x/dist`.
 */
export async function isIgnoredFolder(root: string, folder: string): Promise<boolean> {
  if (folder === root || !isInside(root, folder)) return false;
  let parent = root;
  for (const name of relative(root, folder).split('/')) {
    if (DEPENDENCY_FOLDERS.includes(name)) return true;
    const rules = await loadFile(join(parent, '.gitignore'), '.gitignore').catch(() => undefined);
    if (rules) {
      const { default: ignore } = await import('ignore');
      const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules.bytes.toString());
      if (matcher.ignores(join(relative(parent, folder), ANY_CHILD))) return true;
    }
    parent = join(parent, name);
  }
  return false;
}
