import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { appendToLog, logFiles } from '../../server/lib/log/log-file.ts';
import { ownBerth } from '../support/berth.ts';
import { MAIN } from '../support/paths.ts';

const entry = (msg: string, level = 30) => `${JSON.stringify({ level, time: '2030-01-01T00:00:00.000Z', msg })}\n`;

test('the banner gives the URL, what to paste into Notion, and the first token once; the log never has it', async () => {
  const berth = ownBerth({ env: { BERTH_TOKEN: undefined } });
  await berth.start();
  const token = /Token +(berth_\S+)/.exec(berth.output)![1]!;
  expect(berth.output).toMatch(/Notion .*Bearer/);
  await berth.restart('SIGTERM');
  expect(berth.output).not.toContain(token);
  expect(await (await berth.connect(token)).sh('echo hi')).toBe('hi\n');
  expect((await berth.cli('logs')).stdout).toMatch(/INFO +Started.*INFO +Stopped.*INFO +Started/s);
  expect(readFileSync(logFiles(berth.dataDir).current, 'utf8')).not.toContain(token);
});

test('a taken port, a taken data folder and one that cannot be made are one line each', async () => {
  const first = ownBerth();
  await first.start();
  const second = ownBerth({ env: { BERTH_PORT: first.env.BERTH_PORT } });
  const line = (words: string) => ({ exitCode: 1, stderr: expect.stringMatching(`^berth: [^\n]*${words}[^\n]*\n$`) });
  expect(await second.cli('serve')).toMatchObject(line('is taken'));
  expect((await second.cli('logs', '--level', 'error')).stdout).toContain('is taken');
  expect(await first.cli('serve')).toMatchObject(line('Another Berth'));
  writeFileSync(join(second.dir, 'file'), '');
  second.env.BERTH_DATA_DIR = join(second.dir, 'file/data');
  expect(await second.cli('serve')).toMatchObject(line('cannot be written'));
});

test('logs follows across a rotation, skips a torn line, and prints no control codes', async () => {
  const berth = ownBerth();
  const { current, previous } = logFiles(berth.dataDir);
  for (const line of [entry('too old'), '{"torn\n', entry('one\u001b[2J'), entry('quiet', 20)])
    appendToLog(berth.dataDir, line);
  const child = spawn(process.execPath, [MAIN, 'logs', '-f', '-n', '1', '--level', 'info'], {
    cwd: berth.dir,
    env: berth.env,
  });
  onTestFinished(() => void child.kill());
  let printed = '';
  child.stdout.on('data', (text) => {
    printed += text;
  });
  const messages = () =>
    printed
      .split('\n')
      .map((line) => line.split('INFO   ')[1])
      .filter(Boolean);
  await expect.poll(messages, { timeout: 30_000 }).toEqual(['one']);
  appendFileSync(current, entry('x'.repeat(6_000_000), 20) + entry('two'));
  appendToLog(berth.dataDir, entry('three'));
  expect(existsSync(previous)).toBe(true);
  await expect.poll(messages, { timeout: 30_000 }).toEqual(['one', 'two', 'three']);
});
