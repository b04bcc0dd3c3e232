import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { Berth } from '../support/berth.ts';

const LARGEST_REGION = 256 * 2 ** 20;

export function findInFiles(folder: string, text: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return findInFiles(path, text);
    return entry.isFile() && readFileSync(path).includes(text) ? [path] : [];
  });
}

/** Where `text` is in the environment or the writable memory of this server's own sandboxes, the daemon included. */
export function findInProcesses(berth: Berth, text: string) {
  const found = new Set<string>();
  for (const pid of descendantsOf(berth.process!.pid!)) {
    try {
      if (readlinkSync(`/proc/${pid}/ns/pid`) === readlinkSync('/proc/self/ns/pid')) continue;
      const [program = ''] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      const name = program.endsWith('berthd') ? 'the daemon' : program;
      if (readFileSync(`/proc/${pid}/environ`).includes(text)) found.add(`environ of ${name}`);
      if (isInMemory(pid, text)) found.add(`memory of ${name}`);
    } catch (error: any) {
      if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    }
  }
  return [...found];
}

function descendantsOf(pid: number): number[] {
  try {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
    return [...children, ...children.flatMap(descendantsOf)];
  } catch {
    return [];
  }
}

function isInMemory(pid: number, text: string) {
  const memory = openSync(`/proc/${pid}/mem`, 'r');
  try {
    return [...readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) rw/gm)].some(([, from, to]) => {
      const start = BigInt(`0x${from}`);
      const region = Buffer.alloc(Math.min(Number(BigInt(`0x${to}`) - start), LARGEST_REGION));
      try {
        readSync(memory, region, 0, region.length, start);
      } catch {
        // The region was freed meanwhile.
      }
      return region.includes(text) || region.includes(text, 0, 'utf16le');
    });
  } finally {
    closeSync(memory);
  }
}
