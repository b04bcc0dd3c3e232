import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

/** What a later server needs to find a sandbox again. */
export interface SandboxRecord {
  /** Under bubblewrap, the first process of the sandbox, whose end takes every other with it. */
  pid: number;
  /** Tells this process from a later one with the same id. */
  birth: string | undefined;
  signal: 'SIGKILL' | 'SIGTERM';
  specification: string;
  bundleVersion: string;
}

export const RECORD_FILE = 'sandbox.json';
const STOP_WAIT_MS = 10_000;

/** Undefined once the process has ended. */
export function birthOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux')
      return execFileSync('ps', ['-o', 'lstart=', '-p', `${pid}`], { encoding: 'utf8' });
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z'
      ? undefined
      : `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${fields[19]}`;
  } catch {
    return undefined;
  }
}

export async function saveRecord(runtimeDir: string, record: SandboxRecord): Promise<void> {
  const file = join(runtimeDir, RECORD_FILE);
  await writeFile(`${file}.new`, JSON.stringify(record));
  await rename(`${file}.new`, file);
}

/** The record of a sandbox that still runs. */
export async function liveRecord(runtimeDir: string): Promise<SandboxRecord | undefined> {
  return parseIfLive(await readFile(join(runtimeDir, RECORD_FILE), 'utf8').catch(() => ''));
}

export function parseIfLive(text: string): SandboxRecord | undefined {
  try {
    const record: SandboxRecord = JSON.parse(text);
    return record.birth && birthOf(record.pid) === record.birth ? record : undefined;
  } catch {
    return undefined;
  }
}

export async function stopSandbox(runtimeDir: string): Promise<void> {
  const record = await liveRecord(runtimeDir);
  if (record) {
    signalIfAlive(record, record.signal);
    const deadline = Date.now() + STOP_WAIT_MS;
    while (birthOf(record.pid) === record.birth && Date.now() < deadline) await delay(5);
    signalIfAlive(record, 'SIGKILL');
  }
  await rm(join(runtimeDir, RECORD_FILE), { force: true });
}

function signalIfAlive({ pid, birth }: SandboxRecord, signal: NodeJS.Signals): void {
  try {
    if (birthOf(pid) === birth) process.kill(pid, signal);
  } catch {
    // It ended by itself in between.
  }
}
