import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useDaemon } from './daemon.ts';

const daemon = useDaemon();
const run = (command) => daemon.call('processes.run', { command, waitMs: 40_000 });
const runningCount = async () =>
  (await daemon.call('session.configure', { env: {}, fullAccess: false })).runningProcesses;
const MEGABYTE = 1024 * 1024;

function storedBytes() {
  const folder = join(daemon.state, 'processes');
  const sizeOf = (file) => statSync(join(folder, file), { throwIfNoEntry: false })?.size ?? 0;
  return readdirSync(folder).reduce((sum, file) => sum + sizeOf(file), 0);
}

test('`yes` fills neither memory nor disk, and other calls are answered meanwhile', async () => {
  await run('true');
  const before = daemon.peakMegabytes();
  const { id } = await daemon.call('processes.start', { command: 'echo first; yes' });
  const printed = async () => (await daemon.call('processes.read', { id, maxBytes: 100 })).cursor;
  await expect.poll(printed, { timeout: 40_000, interval: 200 }).toBeGreaterThan(400 * MEGABYTE);
  expect((await run('echo served')).stdout).toBe('served\n');
  await daemon.call('processes.stop', { id });
  expect(daemon.peakMegabytes() - before).toBeLessThan(60);
  expect(storedBytes()).toBeLessThan(5 * MEGABYTE);
  expect((await daemon.call('processes.read', { id })).output).toMatch(/^first\ny\n.*bytes left out.*\ny\n$/s);
  expect((await daemon.call('processes.read', { id, cursor: MEGABYTE })).output).toContain('no longer kept');
});

test('old commands are forgotten, but not a background process or one whose children live', async () => {
  const crashed = await daemon.call('processes.start', { command: 'echo crashed', wait: { ms: 20_000 } });
  const parent = await run('nohup sleep 330 &>/dev/null &');
  const oldest = await run('head -c 5000000 /dev/zero');
  for (let count = 0; count < 24; count++) await run('head -c 5000000 /dev/zero');
  await expect.poll(storedBytes).toBeLessThan(90 * MEGABYTE);
  await expect(daemon.call('processes.read', { id: oldest.id })).rejects.toMatchObject({ code: 'E_NOT_FOUND' });
  expect((await daemon.call('processes.read', { id: crashed.id })).output).toBe('crashed\n');
  expect(await runningCount()).toBe(1);
  expect((await daemon.call('processes.stop', { id: parent.id })).stopped).toBe(1);
  expect(await runningCount()).toBe(0);
});

test('the command after the 128th is refused until one ends', async () => {
  const starts = await Promise.allSettled(
    Array.from({ length: 129 }, () => daemon.call('processes.start', { command: 'read' })),
  );
  expect(starts.filter(({ reason }) => reason)).toMatchObject([{ reason: { code: 'E_BUSY' } }]);
  const started = starts.flatMap(({ value }) => value ?? []);
  await Promise.all(started.map(({ id }) => daemon.call('processes.write', { id, eof: true, wait: { ms: 30_000 } })));
  expect((await run('echo room')).stdout).toBe('room\n');
});
