import { expect, test } from 'vitest';
import { outline } from './stand-in/content.ts';
import { numbered, useNotion } from './support.ts';

const { notion, berth, root, finished } = useNotion(() => ({ env: { BERTH_CALL_WAIT_MS: '1500' } }));
const APPEND = /^PATCH/;
/** Paragraph n is on line 2n + 1. */
const LINES = numbered(250, (index) => `Line ${index}`);
const content = LINES.join('\n\n');
const whole = LINES.map((line) => `paragraph: ${line}`);

test.each([429, 529, 409])('a write that is put off with %i is sent again, and lands once', async (status) => {
  const page = notion.addPage('Busy');
  notion.faults = [{ on: APPEND, skip: 1, status, retryAfter: 1 }];
  expect(await finished('notion_append_to_page', { pageId: page.id, content })).toMatchObject({ blocksWritten: 250 });
  expect(outline(page.children)).toEqual(whole);
});

test('a rate limit is waited out for as long as Notion asks', async () => {
  const page = notion.addPage('Limited');
  notion.rate = { requests: 2, windowMs: 3000 };
  await finished('notion_append_to_page', { pageId: page.id, content });
  expect(outline(page.children)).toEqual(whole);
  expect(notion.requests.map(({ status }) => status)).toEqual([200, 200, 429, 200, 200]);
});

test('a long pause makes the call a task, and cancelling it says how far it got', async () => {
  const page = notion.addPage('Paused');
  notion.faults = [{ on: APPEND, skip: 1, status: 429, retryAfter: 300 }];
  const { id } = (await berth.call('notion_append_to_page', { pageId: page.id, content })).data;
  const task = async () => (await berth.call('task_result', { id, wait_ms: 0 })).data;
  await expect.poll(async () => (await task()).progress).toContain('Going on in 300 s');
  await berth.call('task_cancel', { id });
  await expect.poll(async () => (await task()).status).toBe('cancelled');
  expect((await task()).result.message).toMatch(/100 of 250 blocks.*from line 201/);
});

test('a pause longer than a task would wait is an error that names it', async () => {
  notion.faults = [{ on: /search/, status: 429, retryAfter: 3600 }];
  expect(await finished('notion_search', { query: '' })).toEqual({
    code: 'E_BUSY',
    message: expect.stringContaining('3600 s'),
  });
});

test.each([503, undefined])('a read that fails (status %s) is repeated', async (status) => {
  notion.faults = [{ on: /search/, status, lands: true }];
  expect((await finished('notion_search', { query: 'Home' })).results).toHaveLength(1);
});

test.each([500, 504, undefined])('a write that may have landed (status %s) is not repeated', async (status) => {
  const page = notion.addPage('Unsure');
  notion.faults = [{ on: APPEND, skip: 1, status, lands: true }];
  const { code, message } = await finished('notion_append_to_page', { pageId: page.id, content });
  expect(code).toBe('E_UPSTREAM');
  expect(message).toMatch(/100 of 250 blocks.*next 100, from line 201.*may have arrived/);
  expect(outline(page.children)).toEqual(whole.slice(0, 200));
});

test('a page that may have been made is not made again, nor by a repeat with the same request_id', async () => {
  notion.faults = [{ on: /^POST \/v1\/pages/, lands: true }];
  const args = { title: 'Once', content: 'x', request_id: 'once' };
  for (const _attempt of [1, 2])
    expect((await finished('notion_create_page', args)).message).toContain('may have been made');
  expect(root.children.filter(({ fields }) => fields.title === 'Once')).toHaveLength(1);
});

test('appending from the line that a partial write names completes the page', async () => {
  notion.faults = [{ on: APPEND, skip: 1, status: 403 }];
  const { code, message } = await finished('notion_create_page', { title: 'Partial', content });
  expect(code).toBe('E_PERMISSION');
  const [, pageId, line] = /200 of 250 blocks are on the new page (\S+)\. The rest, from line (\d+)/.exec(message)!;
  const rest = content
    .split('\n')
    .slice(Number(line) - 1)
    .join('\n');
  const completed = await finished('notion_append_to_page', { pageId, content: rest });
  expect(outline(notion.pages.get(completed.pageId)!.children)).toEqual(whole);
});

test('a page in the trash is not written to', async () => {
  const page = Object.assign(notion.addPage('Gone'), { inTrash: true });
  expect((await finished('notion_append_to_page', { pageId: page.id, content })).message).toContain('trash');
});

test('an export of more rows than one query gives runs as a task, with progress, to its end', async () => {
  const source = notion.addSource('Orders', { Name: 'title', Total: 'number' });
  for (let index = 0; index < 10_050; index++) notion.addRow(source, { Name: `Order ${index}`, Total: index });
  let release!: () => void;
  notion.faults = [
    {
      on: /query/,
      skip: 3,
      before: () =>
        new Promise<void>((resolve) => {
          release = resolve;
        }),
    },
  ];
  const { id } = (await berth.call('notion_export', { source: source.databaseId, path: 'orders.csv' })).data;
  const task = async () => (await berth.call('task_result', { id, wait_ms: 0 })).data;
  await expect.poll(async () => release && (await task()).progress).toBe('Read 300 rows.');
  release();
  await expect.poll(async () => (await task()).result?.rows).toBe(10_050);
  const totals = berth
    .read('orders.csv')
    .trimEnd()
    .split('\n')
    .slice(1)
    .map((line) => line.split(',')[1]);
  expect(totals).toEqual(numbered(10_050, String));
});

test('an export that fails halfway leaves the old file, and no other', async () => {
  const source = notion.addSource('Short', { Name: 'title' });
  for (const Name of numbered(150, String)) notion.addRow(source, { Name });
  berth.write({ 'kept/rows.csv': 'old' });
  notion.faults = [{ on: /query/, skip: 1, status: 403 }];
  expect((await finished('notion_export', { source: source.id, path: 'kept/rows.csv' })).message).toContain(
    'after 100 rows',
  );
  await expect
    .poll(() => finished('run_terminal_command', { command: 'ls -A kept; cat kept/*' }))
    .toMatchObject({ stdout: 'rows.csv\nold' });
});
