import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import sharp from 'sharp';
import { beforeAll, expect } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, link, row, scrollToEnd, sees, submit, useConsole } from './support.ts';

const berth = useBerth();
const web = useConsole(berth);
const inChromium = needs('chromium');
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const openTab = (tab: string) => web.open(ada, `/workspaces/default/${tab}`);
const numbered = (count: number, word: string) =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join('');
const terminalOf = (page: Page) => page.locator('.xterm-rows');

inChromium('calls appear as they happen, by plain requests, with their input, result and duration', async () => {
  const page = await openTab('activity');
  const types = new Set<string | undefined>();
  page.on('response', (response) => response.url().includes('/api/') && types.add(response.headers()['content-type']));
  await sees(page, 'No calls yet');
  const slow = ada.agent.sh('until [ -e go ]; do sleep 0.05; done; echo $((6 * 7))x');
  const call = row(page, 'until [ -e go ]');
  await call.getByRole('img', { name: 'Running' }).waitFor();
  await call.getByRole('button').click();
  berth.write({ go: '' });
  await slow;
  await sees(call, '42x');
  await sees(call, /^[\d.]+ m?s$/);
  await ada.agent.fail('read_text_file', { path: 'absent.txt' });
  await ada.agent.call('run_terminal_command', { command: 'false' });
  await page.getByLabel('Failed only').check();
  await row(page, 'absent.txt').waitFor();
  await row(page, 'false · exit 1').getByRole('img', { name: 'Failed' }).waitFor();
  expect(await call.count()).toBe(0);
  expect([...types]).toEqual(['application/json; charset=utf-8']);
});

inChromium('a hidden tab holds no connection, and catches up when it is shown', async () => {
  const page = await openTab('activity');
  await page.waitForRequest(/activity\?cursor/);
  const setHidden = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperties(document, {
        hidden: { value, configurable: true },
        visibilityState: { value: value ? 'hidden' : 'visible', configurable: true },
      });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, hidden);
  await Promise.all([
    page.waitForEvent('requestfailed', (request) => request.url().includes('/activity')),
    setHidden(true),
  ]);
  await ada.agent.sh('echo meanwhile');
  await setHidden(false);
  await sees(page, 'echo meanwhile');
  expect(await page.getByText('Berth does not answer').count()).toBe(0);
});

inChromium('one button holds every call until it is pressed again', async () => {
  const page = await openTab('activity');
  await button(page, 'Pause agents').click();
  await sees(page, 'Paused by ada');
  const held = berth.call('write_text_file', { path: 'held.txt', content: 'x' });
  await row(page, 'held.txt').waitFor();
  expect(existsSync(join(berth.files, 'held.txt'))).toBe(false);
  await button(page, 'Resume agents').click();
  await held;
  expect(berth.read('held.txt')).toBe('x');
});

inChromium(
  'a log follows its process, which can be stopped; watching does not restart a stopped workspace',
  async () => {
    const command = 'echo first; until [ -e more ]; do sleep 0.05; done; seq 200000; echo last; sleep 600';
    await ada.agent.call('start_background_process', { command });
    const page = await openTab('processes');
    await sees(page.getByRole('log'), 'first');
    berth.write({ more: '' });
    await sees(page.getByRole('log'), /200000\s+last/);
    await button(page, 'Stop').click();
    await submit(page, 'Stop');
    await sees(row(page, 'echo first'), 'Stopped');

    await ada.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
    await sees(page, 'The workspace is stopped');
    await page.waitForResponse(/\/processes$/);
    expect((await ada.api('GET', '/api/workspaces/:workspace', { workspace: 'default' })).status).toBe('stopped');
  },
);

inChromium("a person joins an agent's terminal and types a password that the agent never sees", async () => {
  const command = String.raw`printf '\e[38;2;255;120;0morange\e[0m\n'; read -sp 'Password: ' typed; echo "got $(printf %s "$typed" | wc -c)"`;
  const { id } = (await ada.agent.call('start_background_process', { command, tty: true })).data;
  const page = await openTab('processes');
  await link(page, 'Join its terminal').click();
  await sees(terminalOf(page), 'Password:');
  await expect
    .poll(() =>
      terminalOf(page)
        .getByText('orange')
        .evaluate((word) => getComputedStyle(word).color),
    )
    .toBe('rgb(255, 120, 0)');
  await page.keyboard.type('opensesame\n');
  await sees(page, 'The process ended with exit code 0');
  const { text } = await ada.agent.call('read_process_output', { id });
  expect(text).toContain('got 10');
  expect(text + JSON.stringify(berth.auditEntries())).not.toContain('opensesame');
});

inChromium('a shell takes the size of the page, and is still there after a reload', async () => {
  const page = await openTab('terminal');
  await button(page, 'New shell').click();
  await sees(terminalOf(page), /[$#]/);
  await page.keyboard.type('kept=yes; echo "$kept-here"\n');
  await sees(terminalOf(page), 'yes-here');
  await page.reload();
  await sees(terminalOf(page), 'yes-here');
  await page.setViewportSize({ width: 400, height: 700 });
  await page.keyboard.type(
    'until [ $(stty size | cut -d" " -f2) -lt 50 ]; do sleep 0.1; done; clear; echo "$kept-narrow"\n',
  );
  await sees(terminalOf(page), 'yes-narrow');
  await button(page, 'Ctrl+D').click();
  await sees(page, 'The process ended');
});

inChromium('files are browsed, viewed, downloaded and uploaded, and none is replaced unasked', async () => {
  const folder = 'a b#c%41&d?';
  berth.write({
    [`${folder}/long.txt`]: numbered(8000, 'line'),
    [`${folder}/blob.bin`]: Buffer.from([0, 1, 2, 255]),
    [`${folder}/red.png`]: await sharp({ create: { width: 30, height: 20, channels: 3, background: 'red' } })
      .png()
      .toBuffer(),
  });
  symlinkSync(folder, join(berth.files, 'shortcut'));
  const page = await openTab('files');
  await link(page, /^shortcut/).click();
  await link(page, 'long.txt').click();
  await scrollToEnd(page.getByRole('region', { name: 'File' }), /^line 8000$/);
  expect(await page.locator('.line').last().innerText()).toMatch(/^8000\s+line 8000$/);

  await page.getByLabel('Path').getByRole('link', { name: 'default' }).click();
  await link(page, /^a b#c/).click();
  await link(page, 'red.png').click();
  await expect
    .poll(() => page.getByAltText('red.png').evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBe(30);
  await page.goBack();
  await link(page, 'blob.bin').click();
  await sees(page, 'cannot be shown as text');
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download').click()]);
  expect([...readFileSync(await download.path())]).toEqual([0, 1, 2, 255]);

  await page.goBack();
  const upload = async (text: string) => {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Upload').click()]);
    await chooser.setFiles({ name: 'café.json', mimeType: 'application/json', buffer: Buffer.from(text) });
  };
  await upload('one');
  await link(page, 'café.json').waitFor();
  await upload('two');
  await sees(page, 'Replace 1 file?');
  expect(berth.read(`${folder}/café.json`)).toBe('one');
  await submit(page, 'Replace');
  await expect.poll(() => berth.read(`${folder}/café.json`)).toBe('two');

  const dataTransfer = await page.evaluateHandle(() => {
    const dragged = new DataTransfer();
    dragged.items.add(new File(['three'], 'dropped.txt'));
    return dragged;
  });
  await page.getByRole('region', { name: 'Folder' }).dispatchEvent('drop', { dataTransfer });
  await link(page, 'dropped.txt').waitFor();
  expect(berth.read(`${folder}/dropped.txt`)).toBe('three');
});

inChromium('changes show as a coloured diff from a checkpoint, and one file or all go back', async () => {
  await ada.api('POST', '/api/workspaces', { name: 'review' });
  const sh = (command: string) => ada.agent.sh(command, { workspace: 'review' });
  await sh('echo old > a.txt; echo kept > b.txt');
  const page = await web.open(ada, '/workspaces/review/changes');
  await button(page, 'Take a checkpoint').click();
  await page.getByLabel('Label').fill('Known good');
  await submit(page, 'Take it');
  await sh('echo new > a.txt; rm b.txt; mkdir sub; echo extra > sub/c.txt');
  await link(page, 'Known good').click();
  await button(page, 'Compare again').click();
  await sees(page, '3 files changed');
  const colour = (text: string) =>
    page.locator('.line', { hasText: text }).evaluate((line) => getComputedStyle(line).backgroundColor);
  expect([await colour('-old'), await colour('+new')]).toEqual(['rgba(248, 81, 73, 0.16)', 'rgba(46, 160, 67, 0.16)']);

  await button(page, 'Restore a.txt').click();
  await submit(page, 'Restore');
  await sees(page, '2 files changed');
  expect(await sh('cat a.txt; ls')).toBe('old\na.txt\nsub\n');
  await button(page, 'Restore all').click();
  await submit(page, 'Restore');
  await sees(page, 'Nothing differs');
  expect(await sh('ls')).toBe('a.txt\nb.txt\n');

  // An automatic checkpoint may have come after the restore.
  const undo = page.getByLabel('Compare with').locator('option', { hasText: 'Before restoring' }).first();
  await page.getByLabel('Compare with').selectOption(await undo.getAttribute('value'));
  await sees(page, '+extra');
});

inChromium('a diff of 10,000 lines is all there, and only what is in view is drawn', async () => {
  const { id } = await ada.api('POST', '/api/workspaces/:workspace/checkpoints', { workspace: 'default' });
  berth.write({ 'big.txt': numbered(10_000, 'row'), 'last.txt': 'the end\n' });
  const page = await openTab(`changes?from=${id}`);
  await sees(page, '+10,001');
  await page.getByLabel('Jump to a file').selectOption('last.txt');
  await sees(page, '+row 10000');
  await sees(page, '+the end');
  expect(await page.locator('.line').count()).toBeLessThan(100);
});

inChromium('a preview opens in a tab that has no hold on the console, and is revoked', async () => {
  const command = `node -e "require('http').createServer((_, reply) => reply.end('the app')).listen(4817)"`;
  await ada.agent.call('start_background_process', { command, wait_for_port: 4817 });
  await ada.agent.call('share_preview', { port: 4817, confirm_public: true });
  const page = await openTab('previews');
  const [tab] = await Promise.all([page.context().waitForEvent('page'), button(page, 'Open').click()]);
  await sees(tab, 'the app');
  expect(await tab.evaluate(() => window.opener)).toBeNull();
  await page.bringToFront();
  await button(page, 'Revoke').click();
  await submit(page, 'Revoke');
  await sees(page, 'No previews');
  expect((await tab.reload())?.ok()).toBe(false);
});
