import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { ask, SHORT_WAIT } from './support.ts';

const VALUE = 'Zq8xLm3vT9kWp2Rd7Hs5Yb4Nc6Jf1Gt0';
const SHOWN = 128 * 1024;
const NOTICE = /…\n\[\d+ more characters are not shown\. Allowing the call allows them too\.\]$/;

const berth = useBerth({ env: SHORT_WAIT, config: { policy: { preset: 'careful' } } });
let ada: Person;

beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: VALUE, workspaces: ['default'] });
});

async function opened(tool: string, input: object) {
  const { approval } = await ask(berth, tool, input);
  return ada.api('GET', '/api/approvals/:id', { id: approval.id });
}

test('a large write shows its start, says so, and is written whole', async () => {
  const content = `${'x'.repeat(SHOWN - 20)}${VALUE}${'line\n'.repeat(1_000_000)}`;
  const { id, input, preview } = await opened('write_text_file', { path: 'large.txt', content });
  expect(preview).toEqual({ kind: 'text', text: 'No diff can be shown. The new text is over 1 MB.' });
  expect(input?.path).toBe('large.txt');
  const end = String(input?.content).slice(SHOWN - 21);
  expect(end).toMatch(/^x\[masked:KEY\]…/);
  expect(end).toMatch(NOTICE);
  const page = await (await ada.fetch('GET', `/approvals/${id}`)).text();
  expect(page.includes('more characters are not shown')).toBe(true);
  expect(page.length).toBeLessThan(2 * SHOWN);

  await ada.api('POST', '/api/approvals/:id', { id, decision: 'once' });
  await expect.poll(() => berth.read('large.txt') === content).toBe(true);
});

test('a write that changes every line of a long file gets a diff, which is cut', async () => {
  const lines = (word: string) => Array.from({ length: 40_000 }, (_, index) => `${word} ${index}\n`).join('');
  berth.write({ 'long.txt': lines('old') });
  const { preview } = await opened('write_text_file', { path: 'long.txt', content: lines('new') });
  expect(preview?.text.slice(0, 60)).toContain('--- long.txt\n+++ long.txt\n@@ -1,40000 +1,40000 @@\n-old 0\n');
  expect(preview?.text.slice(SHOWN)).toMatch(NOTICE);
});

test('bulky variables push neither the command nor a short variable out of sight', async () => {
  const bulk = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`V${index}`, 'v'.repeat(50_000)]));
  const command = `echo ${'c'.repeat(100_000)}; rm -r src`;
  const detail = await opened('run_terminal_command', { command, env: { ...bulk, LD_PRELOAD: './hook.so' } });
  expect(detail.preview?.text === command).toBe(true);
  expect(detail.input?.env).toMatchObject({ LD_PRELOAD: './hook.so', V99: expect.stringMatching(NOTICE) });
  expect(JSON.stringify(detail.input).length).toBeLessThan(2 ** 20);
});
