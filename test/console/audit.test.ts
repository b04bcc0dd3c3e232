import { readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { pino } from 'pino';
import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { auditFolder, listAuditFiles } from '../../server/kernel/audit/files.ts';
import { AuditLog } from '../../server/kernel/audit/log.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, link, sees, useConsole } from './support.ts';

// An earlier server's log, in several files.
const berth = useBerth({}, ({ dataDir }) => {
  const log = new AuditLog(auditFolder(dataDir), 80_000, pino({ level: 'silent' }));
  const upload = { workspace: 'old', input: { path: 'a.bin' } };
  for (const callId of ['ends-later', 'never-ends']) log.append({ event: 'call.started', workspace: 'old', callId });
  log.append({ event: 'call', workspace: 'old', callId: 'never-ends', outcome: 'repeated' });
  for (const event of ['file.upload.started', 'file.upload.started', 'file.upload']) log.append({ event, ...upload });
  for (let count = 0; count < 3; count++) log.append({ event: 'note', detail: 'x'.repeat(10_000) });
  log.append({ event: 'call', workspace: 'old', callId: 'ends-later', outcome: 'ok' });
  log.close();
});
const web = useConsole(berth);
const inChromium = needs('chromium');
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
});

const entries = (page: Page) => page.getByRole('region', { name: 'Entries' }).getByRole('button');

test('a start is unfinished only if no file holds its end', async () => {
  expect(listAuditFiles(auditFolder(berth.dataDir)).length).toBeGreaterThan(2);
  const starts = async (query: object) =>
    (await owner.api('GET', '/api/audit', { workspace: 'old', starts: false, ...query })).entries
      .filter(({ event }) => event.endsWith('.started'))
      .map(({ seq, unfinished }) => `${seq} ${unfinished}`);
  expect(await starts({ unfinished: true })).toEqual(['4 interrupted', '2 interrupted']);
  expect(await starts({ unfinished: true, outcome: 'failed', event: 'call' })).toEqual(['2 interrupted']);
  expect(await starts({})).toEqual([]);
});

inChromium('the page and its CSV show a call that runs, and one that a crash cut off', async () => {
  const start = async (word: string) => {
    const call = berth.attempt('run_terminal_command', {
      command: `until [ -e ${word} ]; do sleep 0.2; done # watched`,
    });
    await expect.poll(() => JSON.stringify(berth.auditEntries().at(-1))).toContain(word);
    return { ended: call.catch(() => {}) };
  };
  await start('crashed');
  await berth.restart();
  await berth.sh('true # watched');
  const { ended } = await start('going');
  const page = await web.open(owner, '/settings/audit?search=watched&kind=Calls');
  await sees(page, '3 entries, newest');
  expect(await entries(page).allInnerTexts()).toEqual([
    expect.stringMatching(/run_terminal_command.*running.*going/is),
    expect.stringContaining('exit 0'),
    expect.stringMatching(/interrupted.*crashed/is),
  ]);
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Export CSV').click()]);
  const rows = parse<any>(readFileSync(await download.path()), { columns: true, bom: true });
  expect(rows.map(({ unfinished }) => unfinished)).toEqual(['running', '', 'interrupted']);

  berth.write({ going: '', crashed: '' });
  await ended;
  await button(page, 'Show the newest').click();
  await sees(entries(page).first(), 'exit 0');
  await sees(page, '3 entries, newest');
});

inChromium('what a row shows finds that row, and a reload keeps the filters', async () => {
  await owner.api('POST', '/api/workspaces/:workspace/resume', { workspace: 'default' });
  await berth.attempt('read_process_output', { id: 'p_none', cursor: 7 });
  const page = await web.open(owner, '/settings/audit');
  for (const shown of ['POST /api/workspaces/default/resume', 'id=p_none cursor=7 · This workspace']) {
    await page.getByLabel('Search the log').fill(shown);
    await expect.poll(() => entries(page).allInnerTexts()).toEqual([expect.stringContaining(shown)]);
  }
  const chosen = { Kind: 'Failures', Workspace: 'default', Period: 'Last hour' };
  for (const [label, value] of Object.entries(chosen))
    await page.getByLabel(label, { exact: true }).selectOption(value);
  await page.reload();
  await sees(page, '1 entry, newest');
  expect(await page.getByLabel('Search the log').inputValue()).toContain('id=p_none');
  for (const [label, value] of Object.entries(chosen))
    expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(value);
});

inChromium('refreshing checks the chain again', async () => {
  const page = await web.open(owner, '/settings/audit');
  await sees(page, 'The chain is intact');
  const { path } = listAuditFiles(auditFolder(berth.dataDir))[0]!;
  writeFileSync(path, readFileSync(path, 'utf8').replace('a.bin', 'b.bin'));
  await button(page, 'Show the newest').click();
  await sees(page, 'The chain is broken');
});
