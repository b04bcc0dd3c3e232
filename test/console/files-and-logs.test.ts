import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Page } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, chooseFromMenu, dialog, link, row, sees, submit, useConsole } from './support.ts';

const berth = useBerth();
const web = useConsole(berth);
const inChromium = needs('chromium');
const workspace = 'default';
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const openTab = (tab: string) => web.open(ada, `/workspaces/default/${tab}`);
const checkpoint = async () => (await ada.api('POST', '/api/workspaces/:workspace/checkpoints', { workspace })).id;
const after = (file: string) => `until [ -e ${file} ]; do sleep 0.1; done`;

async function openLog(command: string) {
  const { id } = (await berth.call('start_background_process', { command, wait_ms: 200 })).data;
  const page = await openTab(`processes?id=${id}`);
  return { page, log: page.getByRole('log') };
}

async function download(page: Page, name: string) {
  const [saved] = await Promise.all([page.waitForEvent('download'), link(page, name).click()]);
  return { name: saved.suggestedFilename(), text: readFileSync(await saved.path(), 'utf8') };
}

describe('files', () => {
  /** Drops real files, as a file manager does. */
  async function drop(page: Page, files: string[]) {
    const { x, y } = (await page.getByLabel('Path').boundingBox())!;
    const devtools = await page.context().newCDPSession(page);
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
      await devtools.send('Input.dispatchDragEvent', {
        type,
        x: x + 5,
        y: y + 5,
        data: { items: [], files, dragOperationsMask: 1 },
      });
  }

  inChromium('a dropped folder is uploaded whole, and a file that fails does not stop the others', async () => {
    const local = (path: string) => join(berth.dir, 'laptop', path);
    for (const path of ['site/index.html', 'site/css/a b.css', 'blocked/x.txt', 'last.txt']) {
      mkdirSync(dirname(local(path)), { recursive: true });
      writeFileSync(local(path), path);
    }
    mkdirSync(local('site/empty'));
    berth.write({ 'in/blocked': 'a file where the folder would go' });
    const page = await openTab('files?folder=in');
    await link(page, 'blocked').waitFor();
    await drop(page, ['site', 'blocked', 'last.txt'].map(local));
    await sees(dialog(page), '1 file could not be uploaded');
    await sees(dialog(page), 'blocked/x.txt: ');
    for (const path of ['site/index.html', 'site/css/a b.css', 'last.txt']) expect(berth.read(`in/${path}`)).toBe(path);
    expect(existsSync(join(berth.files, 'in/site/empty'))).toBe(true);
    await page.keyboard.press('Escape');

    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Upload a folder').click()]);
    await chooser.setFiles(local('site'));
    await sees(page, 'Replace 2 files?');
  });

  inChromium('a download keeps a name that is not ASCII', async () => {
    berth.write({ 'año 2026.csv': 'a,b' });
    const page = await openTab(`files?file=${encodeURIComponent('año 2026.csv')}`);
    expect(await download(page, 'Download')).toEqual({ name: 'año 2026.csv', text: 'a,b' });
  });

  inChromium('a diff names the line endings where they changed, and only there', async () => {
    berth.write({ 'turned.txt': 'same\n', 'windows.txt': 'old\r\nlast' });
    const from = await checkpoint();
    berth.write({ 'turned.txt': 'same\r\n', 'windows.txt': 'new\r\nlast' });
    const page = await openTab(`changes?from=${from}`);
    await sees(page, '2 files changed');
    const changed = await page.locator('.line:is([data-kind=added], [data-kind=removed])').allTextContents();
    expect(changed).toEqual(['1-sameLF', '1+sameCRLF', '1-old', '1+new']);
  });
});

describe('logs', () => {
  inChromium('the middle of a long log can be read and downloaded, with secrets masked', async () => {
    await berth.api('PUT', '/api/secrets/:name', { name: 'OTHER', value: 'correct-horse-battery', workspaces: [] });
    const { page, log } = await openLog('seq 200000; echo correct-horse-battery; echo the-end');
    await sees(log, 'the-end');
    expect(await log.textContent()).not.toContain('\n100000\n');
    await button(page, 'Show the whole log').click();
    const numbers = Array.from({ length: 200_000 }, (_, index) => `${index + 1}\n`).join('');
    const isWhole = (text: string) =>
      text.startsWith(numbers) && /^.*OTHER.*\nthe-end\n$/.test(text.slice(numbers.length));
    await expect.poll(async () => isWhole((await log.textContent()) ?? '')).toBe(true);
    expect(isWhole((await download(page, 'Download the log')).text)).toBe(true);
  });

  test("a viewer's download of a log has no key in it", async () => {
    const { url } = (await berth.call('request_upload', { path: 'inbox.txt' })).data;
    const { id } = (await berth.call('run_terminal_command', { command: `echo ${url}` })).data;
    const viewer = await addPerson(berth, 'vic', 'viewer');
    const readBy = async (person: Person) =>
      (await person.fetch('GET', `/api/workspaces/default/processes/${id}/log`)).text();
    expect([await readBy(ada), await readBy(viewer)]).toEqual([
      `${url}\n`,
      expect.stringContaining('/upload/[hidden]'),
    ]);
  });

  inChromium('a line that is redrawn shows its last drawing, wherever the carriage return falls', async () => {
    const steps = [String.raw`top\n10%%`, String.raw`\r20%%\r`, '30%%', String.raw` done\r`, String.raw`\nnext`];
    const { log } = await openLog(steps.map((text, step) => `${after(`step${step}`)}; printf '${text}'`).join('; '));
    for (const [step, shown] of ['10%', '20%', '30%', '30% done', '30% done\nnext'].entries()) {
      berth.write({ [`step${step}`]: '' });
      await expect.poll(() => log.textContent()).toBe(`top\n${shown}`);
    }
  });

  inChromium('the log of a server started with & is followed after its command has ended', async () => {
    const { log } = await openLog(`(echo up; ${after('request')}; echo served; sleep 600) &`);
    await sees(log, 'up');
    berth.write({ request: '' });
    await sees(log, 'served');
  });

  inChromium('a crash, a kill and a stop each look like what they are', async () => {
    for (const command of ['kill -SEGV $$', 'kill -KILL $$']) await berth.call('start_background_process', { command });
    const { id } = (await berth.call('start_background_process', { command: 'sleep 601', wait_ms: 0 })).data;
    await berth.call('stop_background_process', { id, signal: 'SIGKILL' });
    const page = await openTab('processes');
    await sees(row(page, 'kill -SEGV'), 'Crashed, SIGSEGV');
    await sees(row(page, 'kill -KILL'), 'Killed, SIGKILL');
    await sees(row(page, 'sleep 601'), 'Stopped');
  });
});

describe('an open page', () => {
  inChromium('follows the files and the changes as an agent works', async () => {
    berth.write({ 'live/doomed.txt': 'x', 'live/notes.txt': 'first' });
    const changes = await openTab(`changes?from=${await checkpoint()}`);
    const folder = await openTab('files?folder=live');
    const file = await openTab('files?file=live/notes.txt');
    await Promise.all([sees(changes, 'Nothing differs'), sees(folder, 'doomed.txt'), sees(file, 'first')]);
    await berth.sh('rm live/doomed.txt; echo second > live/notes.txt');
    await Promise.all([sees(changes, '2 files changed'), sees(file, 'second')]);
    await link(folder, 'doomed.txt').waitFor({ state: 'detached' });
  });

  for (const tab of ['files', 'changes']) {
    inChromium(`of ${tab} does not undo a stop, and starts the workspace when asked`, async () => {
      const status = async () => (await ada.api('GET', '/api/workspaces/:workspace', { workspace })).status;
      const from = await checkpoint();
      berth.write({ [`seen-${tab}`]: 'x' });
      const page = await openTab(`${tab}?from=${from}`);
      await link(page, `seen-${tab}`).waitFor();
      await chooseFromMenu(page, workspace, 'Stop');
      await submit(page, 'Stop');
      await sees(page, 'The workspace is not running');
      expect([await status(), await link(page, `seen-${tab}`).count()]).toEqual(['stopped', 1]);
      rmSync(join(berth.files, `seen-${tab}`));
      await button(page, 'Start it').click();
      await link(page, `seen-${tab}`).waitFor({ state: 'detached' });
      expect(await status()).toBe('running');
    });
  }

  inChromium("takes on a member's new role", async () => {
    const page = await openTab('files');
    await button(page, 'Upload').waitFor();
    await berth.api('PATCH', '/api/members/:member', { member: 'ada', role: 'viewer' });
    await button(page, 'Upload').waitFor({ state: 'detached' });
    expect(await button(page, 'Pause agents').count()).toBe(0);
    await link(page, 'Download').waitFor();
  });
});
