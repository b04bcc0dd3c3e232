import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { liveRecord } from '../support/sandbox-record.ts';

test('uninstall ends workspaces and keeps files; --purge deletes them only when confirmed', async () => {
  const berth = await ownBerth().open();
  const outside = join(berth.dir, 'outside');
  mkdirSync(outside);
  writeFileSync(join(outside, 'mine'), 'mine');
  await berth.sh(`echo work > file && ln -s ${outside} link && mkdir -p shut/in && chmod 0 shut`);
  await berth.call('start_background_process', { command: 'sleep 300' });
  expect(await berth.cli('uninstall')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is running') });
  await berth.stop();

  const runtimeDir = join(berth.dataDir, 'workspaces/default/runtime');
  expect(liveRecord(runtimeDir)).toBeDefined();
  expect(JSON.parse((await berth.cli('uninstall', '--json')).stdout)).toMatchObject({ stopped: ['default'] });
  expect(liveRecord(runtimeDir)).toBeUndefined();
  expect(existsSync(join(berth.dataDir, 'daemon'))).toBe(false);
  expect(await berth.cliWithInput('y\n', 'uninstall', '--purge')).toMatchObject({ exitCode: 1 });
  expect(berth.read('file')).toBe('work\n');

  expect(await berth.cliWithInput('delete\n', 'uninstall', '--purge')).toMatchObject({ exitCode: 0 });
  expect(readdirSync(berth.dataDir)).toEqual([]);
  expect(readFileSync(join(outside, 'mine'), 'utf8')).toBe('mine');
});

test('a data folder that is also the home folder is never purged', async () => {
  const berth = ownBerth();
  berth.env.BERTH_DATA_DIR = berth.dir;
  writeFileSync(join(berth.dir, 'berth.db'), '');
  expect((await berth.cli('uninstall', '--purge', '--yes')).stderr).toContain('also holds your home');
  expect(existsSync(join(berth.dir, 'berth.db'))).toBe(true);
});
