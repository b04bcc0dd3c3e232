import { spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { type CallTool, connectOverHttp, type ForeignTool, openSession } from './support/client.ts';
import { run } from './support/floors.ts';
import type { Work } from './support/timing.ts';

const CACHE = resolve('.cache/bench/peers');
const FILESYSTEM = '@modelcontextprotocol/server-filesystem';
const COMMANDER = '@wonderwhy-er/desktop-commander';
const VERSIONS = { [FILESYSTEM]: '2026.8.31', [COMMANDER]: '0.3.5' };

export const SMALL_FILE = 'small.txt';
export const SMALL_TEXT = 'A line of a small source file, about sixty bytes in length.\n'.repeat(17);

/** Another server, with its way of doing each job that it can do. */
export interface Peer {
  name: string;
  read: Work;
  command?: Work;
  stop?(): void;
}

/** A server that has Berth's tool names. */
export function alike(name: string, call: CallTool): Required<Omit<Peer, 'stop'>> {
  return {
    name,
    read: () => call('read_text_file', { path: SMALL_FILE }),
    command: () => call('run_terminal_command', { command: 'true' }),
  };
}

export async function peerAt(name: string, url: string, token: string): Promise<Peer> {
  const call = await connectOverHttp(url, token);
  await call('write_text_file', { path: SMALL_FILE, content: SMALL_TEXT });
  return alike(name, call);
}

/** `folder` holds the small file. */
export async function peersFromNpm(folder: string): Promise<Peer[]> {
  if (!existsSync(join(CACHE, 'package-lock.json'))) {
    mkdirSync(CACHE, { recursive: true });
    const packages = Object.entries(VERSIONS).map(([name, version]) => `${name}@${version}`);
    await run('npm', ['install', '--prefix', CACHE, '--ignore-scripts', ...packages]);
  }
  const path = join(folder, SMALL_FILE);
  const filesystem = await startOverStdio(FILESYSTEM, folder, [folder]);
  const commander = await startOverStdio(COMMANDER, folder, []);
  return [
    { name: 'server-filesystem', read: () => filesystem.call('read_text_file', { path }), stop: filesystem.stop },
    {
      name: 'desktop-commander',
      read: () => commander.call('read_file', { path }),
      command: () => commander.call('start_process', { command: 'true', timeout_ms: 5000, shell: '/bin/bash' }),
      stop: commander.stop,
    },
  ];
}

/** With no network and a home of its own: one of the peers reports usage and writes settings. */
async function startOverStdio(
  name: string,
  folder: string,
  args: string[],
): Promise<{ call: CallTool<ForeignTool>; stop(): void }> {
  const sandbox = ['--unshare-all', '--die-with-parent', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
  const script = join(CACHE, 'node_modules', name, 'dist/index.js');
  const child = spawn('bwrap', [...sandbox, '--bind', folder, folder, process.execPath, script, ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1' },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const waiting = new Map<number, (reply: unknown) => void>();
  createInterface(child.stdout).on('line', (line) => {
    const reply = JSON.parse(line);
    if (reply.method) return;
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });
  child.on('exit', () => {
    for (const answer of waiting.values()) answer({ error: `${name} exited` });
  });
  const call = await openSession<ForeignTool>(
    (message) =>
      new Promise((resolve) => {
        if (message.id === undefined) resolve(undefined);
        else waiting.set(message.id, resolve);
        child.stdin.write(`${JSON.stringify(message)}\n`);
      }),
  );
  return { call, stop: () => void child.kill() };
}
