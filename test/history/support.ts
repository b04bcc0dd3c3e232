import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Berth } from '../support/berth.ts';

/** Every entry under a folder, with its mode and content, as the host sees it. */
export function treeOf(folder: string) {
  const tree: Record<string, string> = {};
  const visit = (path: string) => {
    const bytes = Buffer.concat([Buffer.from(folder), Buffer.from(path, 'latin1')]);
    const stats = lstatSync(bytes);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(bytes, 'latin1')}`;
    else if (stats.isFile())
      tree[path] = `file ${mode} ${createHash('sha1').update(readFileSync(bytes)).digest('hex')}`;
    else tree[path] = `folder ${mode}`;
    if (stats.isDirectory()) for (const name of readdirSync(bytes, 'latin1')) visit(`${path}/${name}`);
  };
  visit('');
  return tree;
}

export const WIPE = 'chmod -R u+rwX . && find . -mindepth 1 -delete';

export async function checkpoint(berth: Berth, label?: string): Promise<string> {
  return (await berth.call('create_checkpoint', { label })).data.id;
}

/** Newest first. */
export async function checkpoints(berth: Berth, workspace = 'default'): Promise<any[]> {
  return (await berth.api('GET', '/api/workspaces/:workspace/checkpoints', { workspace })).checkpoints;
}

export async function storedBytes(berth: Berth, workspace = 'default'): Promise<number> {
  return (await berth.api('GET', '/api/workspaces/:workspace/checkpoints', { workspace })).storedBytes;
}

export function writeMany(folder: string, count: number, content = (index: number) => `file ${index}\n`) {
  mkdirSync(folder, { recursive: true });
  for (let index = 0; index < count; index++) writeFileSync(join(folder, `${index}.txt`), content(index));
}

export function inodeOf(berth: Berth, path: string) {
  return statSync(join(berth.files, path)).ino;
}

/** A file that holds its test's `dir`. */
export const MARK = '.mark';

/** The scanners that work on this test's folder, and no other. */
export function scanners(berth) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, program, folder] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      const isScanner = program!.includes('history-scanner');
      return isScanner && readFileSync(`/proc/${pid}/root${folder}/${MARK}`, 'utf8') === berth.dir ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}
