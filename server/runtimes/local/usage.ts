import { readdir, readFile } from 'node:fs/promises';
import type { SandboxUsage } from '../../kernel/workspaces/runtime.ts';

interface HostProcess {
  pid: number;
  parent: number;
  /** Its own, and that of the children that it has reaped. */
  ticks: number;
}

/** Linux reports times in hundredths of a second on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

/** A process can end at any moment, and then counts for nothing. */
const readProc = (pid: number, file: string): Promise<string> =>
  readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

async function hostProcesses(): Promise<HostProcess[]> {
  const processes: HostProcess[] = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Number.isInteger)) {
    const stat = await readProc(pid, 'stat');
    const fields = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    const ticks = fields.slice(11, 15).reduce((sum, each) => sum + each, 0);
    if (stat) processes.push({ pid, parent: fields[1] ?? 0, ticks });
  }
  return processes;
}

/** What the process tree under each sandbox's first process uses. Pages that processes share count once, in parts. */
export async function usageOfTrees(roots: Map<string, number>): Promise<Map<string, SandboxUsage>> {
  const usage = new Map<string, SandboxUsage>();
  if (roots.size === 0 || process.platform !== 'linux') return usage;
  const processes = await hostProcesses();
  const children = new Map<number, HostProcess[]>(processes.map(({ pid }) => [pid, []]));
  for (const each of processes) children.get(each.parent)?.push(each);
  for (const [id, root] of roots) {
    const total = { memoryBytes: 0, cpuSeconds: 0 };
    const tree = new Set(processes.filter(({ pid }) => pid === root));
    for (const { pid, ticks } of tree) {
      for (const child of children.get(pid) ?? []) tree.add(child);
      total.cpuSeconds += ticks / TICKS_PER_SECOND;
      total.memoryBytes += Number(/^Pss: +(\d+)/m.exec(await readProc(pid, 'smaps_rollup'))?.[1] ?? 0) * 1024;
    }
    usage.set(id, total);
  }
  return usage;
}
