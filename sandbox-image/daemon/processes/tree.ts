import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf } from '../../protocol/errors.ts';
import { SANDBOX } from '../../protocol/layout.ts';

/**
 * All that a command starts carries the command's id in two ways, which outlast `setsid` and the death of a parent:
 * in this variable, and as the limit on file locks. Linux does not enforce that limit, but children inherit it, even
 * those that clear or overwrite their environment.
 */
export const ID_VARIABLE = 'BERTH_PROCESS_ID';
export const MARK_WITH_ID = `ulimit -S -x $((36#\${${ID_VARIABLE}#p_}))`;

const ID_IN_ENVIRONMENT = new RegExp(`(?:^|\0)${ID_VARIABLE}=(\\w+)`);
const TERM_GRACE_MS = 3000;
const KILL_PATIENCE_MS = 5000;
const SUDO_TIMEOUT_MS = 2000;
const POLL_MS = 25;

/** Random, so that an id from before a restart, or from another workspace, never names the wrong process. */
export function newProcessId(): string {
  return `p_${randomInt(36 ** 7, 36 ** 8).toString(36)}`;
}

export interface SystemProcess {
  pid: number;
  program: string;
  /** The id of the command that it descends from. */
  owner: string | undefined;
}

export interface KnownCommands {
  has(id: string): boolean;
  /** The running commands' ids by their pid, which is also their session's number. */
  sessions: Map<number, string>;
}

/** The live processes that the daemon can see. Empty on a system without /proc. */
export function scanProcesses(known: KnownCommands): SystemProcess[] {
  const found = new Map<number, SystemProcess & { parent: number }>();
  for (const pid of listFolder('/proc').map(Number).filter(Boolean)) {
    const [, program = '', state, parent, session] =
      /^\d+ \((.*)\) (\S) (\d+) \d+ (\d+)/s.exec(readProcFile(`${pid}/stat`)) ?? [];
    if (!state || state === 'Z' || pid === process.pid) continue;
    const owner = known.sessions.get(Number(session)) ?? markOf(pid, known);
    found.set(pid, { pid, program, owner, parent: Number(parent) });
  }
  for (const entry of found.values()) {
    let ancestor = found.get(entry.parent);
    // Reused pids can make a loop out of parents that were read at different moments.
    for (let steps = 0; ancestor && !entry.owner && steps < found.size; steps++) {
      entry.owner = ancestor.owner;
      ancestor = found.get(ancestor.parent);
    }
  }
  return [...found.values()];
}

function markOf(pid: number, known: KnownCommands): string | undefined {
  const limit = /^Max file locks +(\d+)/m.exec(readProcFile(`${pid}/limits`))?.[1];
  const fromLimit = `p_${Number(limit).toString(36)}`;
  if (known.has(fromLimit)) return fromLimit;
  const fromEnvironment = ID_IN_ENVIRONMENT.exec(readProcFile(`${pid}/environ`))?.[1];
  return fromEnvironment && known.has(fromEnvironment) ? fromEnvironment : undefined;
}

/** Signals every member, and kills those that outlast a grace period. Returns how many there were. */
export async function endTree(members: () => number[], signals: NodeJS.Signals[]): Promise<number> {
  const first = members();
  // A stopped process acts on a signal only once it is continued.
  for (const signal of [...signals, 'SIGCONT' as const]) for (const pid of first) sendSignal(pid, signal);
  const killFrom = Date.now() + (signals.includes('SIGKILL') ? 0 : TERM_GRACE_MS);
  for (let left = first; left.length > 0 && Date.now() < killFrom + KILL_PATIENCE_MS; ) {
    await sleep(POLL_MS);
    left = members();
    if (Date.now() >= killFrom) for (const pid of left) sendSignal(pid, 'SIGKILL');
  }
  return first.length;
}

/** A negative pid names a process group. Returns whether there was anything to signal. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (signal === 0 || errnoOf(error) !== 'EPERM' || !existsSync(SANDBOX.system)) return false;
    // What `sudo` started is another user's.
    const kill = ['-n', 'bash', '-c', `kill -s ${signal} -- ${pid}`];
    return spawnSync('sudo', kill, { stdio: 'ignore', timeout: SUDO_TIMEOUT_MS }).status === 0;
  }
}

/** A process may end, or turn out to be another user's, between any two looks at /proc. */
export function readProcFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

export function listFolder(path: string): string[] {
  try {
    return readdirSync(path);
  } catch {
    return [];
  }
}
