import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { liveRecord } from '../../test/support/sandbox-record.ts';

/** In MB. `rss` counts shared pages, such as Node's own code, in full; `pss` splits them among their users. */
export interface Memory {
  rss: number;
  pss: number;
}

/** Empty once the process has ended. */
function aboutProcess(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

export function memoryOf(pid: number): Memory {
  const rollup = aboutProcess(`${pid}/smaps_rollup`);
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(rollup)?.[1] ?? 0) / 1024;
  return { rss: field('Rss'), pss: field('Pss') };
}

export function processTree(pid: number): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => aboutProcess(`${pid}/task/${thread}/children`).match(/\d+/g) ?? [],
  );
  return [pid, ...children.map(Number).flatMap(processTree)];
}

/** The first process of each `local` sandbox that is awake. */
export function sandboxPids(dataDir: string): number[] {
  const folder = join(dataDir, 'workspaces');
  return readdirSync(folder).flatMap((id) => liveRecord(join(folder, id, 'runtime'))?.pid ?? []);
}

export function memoryOfTree(pid: number): Memory {
  return processTree(pid)
    .map(memoryOf)
    .reduce((sum, each) => ({ rss: sum.rss + each.rss, pss: sum.pss + each.pss }));
}

/** By how many MB the processes' resident memory, taken together, rose at most while `work` ran. */
export async function growthDuring(pids: number[], work: () => Promise<unknown>): Promise<number> {
  const total = (): number => pids.reduce((sum, pid) => sum + memoryOf(pid).rss, 0);
  const before = total();
  let peak = before;
  const timer = setInterval(() => {
    peak = Math.max(peak, total());
  }, 100);
  await work().finally(() => clearInterval(timer));
  return Math.max(peak, total()) - before;
}
