import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../sandbox-image/protocol/errors.ts';
import type { Slowest } from './bystander.ts';

const PAUSE_MS = 15;

const { url, pid, token, workspace } = workerData as Record<string, string>;
const port = parentPort as MessagePort;

async function call(name: string, args: object): Promise<void> {
  const response = await fetch(`${url}/mcp/${workspace}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
  });
  const reply = (await response.json()) as { result?: { isError?: boolean } };
  if (!reply.result || reply.result.isError) throw new Error(JSON.stringify(reply).slice(0, 300));
}

/** The processor time that the server's main thread has used. */
const serverMs = (): number => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10) / 1e6;

/** The last one takes a checkpoint, so it also waits for history's thread. */
const SMALL_CALLS = Object.entries({
  '/health': async () => (await fetch(`${url}/health`)).text(),
  write_text_file: () => call('write_text_file', { path: 'scratch/note.txt', content: `${Math.random()}` }),
  read_text_file: () => call('read_text_file', { path: 'scratch/note.txt' }),
  'rm -rf': () => call('run_terminal_command', { command: 'rm -rf scratch' }),
});

let slowest: Slowest = { name: '', ms: 0, serverMs: 0 };
let isAsked = false;
port.on('message', () => {
  isAsked = true;
});
for (;;) {
  for (const [name, send] of SMALL_CALLS) {
    const [startedAt, usedBefore] = [performance.now(), serverMs()];
    await send().catch((error) => {
      slowest.failure ??= `${name}: ${messageOf(error)}`;
    });
    const ms = Math.round(performance.now() - startedAt);
    if (ms > slowest.ms) Object.assign(slowest, { name, ms });
    slowest.serverMs = Math.max(slowest.serverMs, Math.round(serverMs() - usedBefore));
    await setTimeout(PAUSE_MS);
  }
  if (!isAsked) continue;
  port.postMessage(slowest);
  [slowest, isAsked] = [{ name: '', ms: 0, serverMs: 0 }, false];
}
