import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { runtimeFolder } from '../../server/runtimes/folders/layout.ts';
import { birthOf } from '../../server/runtimes/local/record.ts';
import { compile } from '../support/compile.ts';
import { until } from '../support/processes.ts';
import type { Target } from '../support/target.ts';

/** Gets ready, and gives the function that kills. That one settles when a client could expect service again. */
type Victim = (target: Target, workspaces: string[]) => Promise<() => Promise<void>>;

function daemonsOf(target: Target, workspaces: string[]): number[] {
  return workspaces.map((name) => target.daemonOf(name) ?? assert.fail(`${name} has no daemon`));
}

async function relink(target: Target, workspaces: string[]): Promise<void> {
  const client = await target.client();
  for (const workspace of workspaces) await client.call('list_files', { workspace });
}

/** Starting it again is the supervisor's part: Docker's, or systemd's. */
const server: Victim = async (target, workspaces) => {
  const daemons = daemonsOf(target, workspaces);
  return async () => {
    await target.restart('SIGKILL');
    await relink(target, workspaces);
    assert.deepEqual(daemonsOf(target, workspaces), daemons, 'a daemon did not outlive the server');
  };
};

const daemon: Victim = async (target, workspaces) => async () => {
  const pids = daemonsOf(target, workspaces);
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await until('the daemons had ended', () => pids.every((pid) => !birthOf(pid)));
};

const link: Victim = async (target, workspaces) => {
  const program = join(target.dir, 'relay.mjs');
  const daemons = daemonsOf(target, workspaces);
  const folders = workspaces.map((name) => runtimeFolder(target.dataDir, name));
  await compile(new URL('relay.entry.ts', import.meta.url), program);
  await target.stop('SIGKILL');
  const relays: ChildProcess[] = [];
  for (const cwd of folders) {
    renameSync(join(cwd, 'link.sock'), join(cwd, 'daemon.sock'));
    const relay = spawn(process.execPath, [program, 'link.sock', 'daemon.sock'], { cwd });
    relays.push(relay);
    await once(relay.stdout, 'data');
  }
  await target.start();
  await relink(target, workspaces);
  // The links that are open stay on their relays. The next ones go straight to the daemons.
  for (const cwd of folders) renameSync(join(cwd, 'daemon.sock'), join(cwd, 'link.sock'));
  return async () => {
    await Promise.all(relays.map((relay) => relay.kill('SIGKILL') && once(relay, 'exit')));
    await relink(target, workspaces);
    assert.deepEqual(daemonsOf(target, workspaces), daemons, 'a daemon did not outlive its link');
  };
};

export const VICTIMS: [string, Victim][] = Object.entries({ server, daemon, link });
