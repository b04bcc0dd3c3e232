import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { Link } from '../../server/kernel/workspaces/link.ts';

/** The built daemon with no sandbox around it, for operations that no tool exposes and for measuring it from outside. */
export function useDaemon() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-daemon-'));
  const [files, state, socket] = ['files', 'state', 'socket'].map((name) => join(folder, name));
  let child: ChildProcess;
  const daemon = {
    files,
    state,
    link: undefined,
    connect: () => new Link(connect(socket)),
    call: (name, input = {}) => daemon.link.call(name, input),
    peakMegabytes: () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024,
  };
  beforeAll(async () => {
    mkdirSync(files);
    child = spawn(process.execPath, ['dist/daemon/daemon.js', '--files', files, '--state', state, '--socket', socket], {
      env: { PATH: process.env.PATH, HOME: folder },
      stdio: ['ignore', 'inherit', 'inherit'],
    });
    await vi.waitUntil(() => existsSync(socket), { timeout: 30_000 });
    daemon.link = daemon.connect();
  });
  afterAll(async () => {
    const { processes } = await daemon.call('processes.list');
    await Promise.all(processes.map(({ id }) => daemon.call('processes.stop', { id, signal: 'SIGKILL' })));
    daemon.link.close();
    child.kill();
    await once(child, 'exit');
    rmSync(folder, { recursive: true });
  });
  return daemon;
}
