import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings } from '../../server/app/settings/load.ts';
import { ownBerth } from '../support/berth.ts';

const TUNNEL_TOKEN = 'eyJhIjoiMDEyMzQ1Njc4OWFiY2RlZiJ9==';

test('init asks again after a wrong answer, and writes a private .env that loads', async () => {
  const berth = ownBerth();
  const answers = [
    '9',
    '3',
    'http://a.example',
    'Berth.Example.com/mcp',
    `cloudflared service install ${TUNNEL_TOKEN}`,
  ];
  const typed = [...answers, '..', '"~/my $ project"', ''].join('\r\n');
  const { stdout, stderr, exitCode } = await berth.cliWithInput(`${typed}\r\n`, 'init');
  expect(exitCode, stderr).toBe(0);
  expect(stderr.match(/^ {2}expected/gm)).toHaveLength(3);
  expect(stdout).not.toContain(TUNNEL_TOKEN);
  const file = join(berth.dir, '.env');
  expect(readFileSync(file, 'utf8')).toContain(`\nTUNNEL_TOKEN=${TUNNEL_TOKEN}\n`);
  expect(readFileSync(file, 'utf8')).toContain('\nCOMPOSE_PROFILES=named-tunnel\n');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(loadSettings({}, berth.dir)).toMatchObject({
    BERTH_PUBLIC_URL: 'https://berth.example.com',
    BERTH_WORKSPACE_DIR: expect.stringMatching(/^\/.*my \$ project$/),
  });
});

test('a second init keeps other lines, and leaves what it replaces as a comment', async () => {
  const berth = ownBerth();
  const file = join(berth.dir, '.env');
  const before = '# mine\nOTHER="a b"\nBERTH_PUBLIC_URL=https://old.example\nBERTH_PORT=9000 # note\n';
  writeFileSync(file, before);
  await berth.cli('init', '--yes');
  expect(readFileSync(file, 'utf8')).toBe(before);
  await berth.cli('init', '--yes', '--reach', 'quick-tunnel');
  expect(readFileSync(file, 'utf8')).toBe(
    `${before.replace('BERTH_PUB', '#BERTH_PUB')}COMPOSE_PROFILES=quick-tunnel\n`,
  );
});

test('init asks about sudo, keeps the answer, and then points to Compose alone', async () => {
  const berth = ownBerth();
  const { stdout, stderr } = await berth.cliWithInput('\n\n\nperhaps\nY\n', 'init');
  expect(stderr).toMatch(/with sudo.*\[no\].*expected yes or no/s);
  expect(stdout).not.toContain('berth serve');
  await berth.cli('init', '--yes');
  expect(loadSettings({}, berth.dir).BERTH_ROOT).toBe(true);
  await berth.cli('init', '--yes', '--root', 'no');
  expect(loadSettings({}, berth.dir).BERTH_ROOT).toBe(false);
});

test.each([
  [[], 'The input ended'],
  [['--yes', '--reach', 'domain'], '--url: expected an address'],
  [['--yes', '--url', 'https://a.example'], 'Choose another --reach'],
])('init %j writes nothing, and says why', async (flags, words) => {
  const berth = ownBerth();
  expect(await berth.cli('init', ...flags)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(words) });
  expect(existsSync(join(berth.dir, '.env'))).toBe(false);
});
