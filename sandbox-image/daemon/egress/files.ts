import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Writes a file that running programs may be reading, and returns its path. A failure, as on a full disk, is only
 * logged, because the workspace must still start.
 */
export function install(path: string, content: string | Buffer, mode = 0o644): string {
  try {
    if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return path;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, content, { mode });
    renameSync(`${path}.new`, path);
  } catch (error) {
    console.error(`${path} was not written: ${error}`);
  }
  return path;
}
