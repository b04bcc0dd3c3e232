import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stored } from './stand-in/blocks.ts';
import { outline, type Source, titleOf } from './stand-in/content.ts';
import { text, urlOf } from './stand-in/protocol.ts';
import { numbered, paragraph, useNotion } from './support.ts';

const rules = [
  { tier: 'deny', path: 'locked/**' },
  { tier: 'deny', path: '*.key' },
];
const { notion, berth, written } = useNotion(() => ({ env: { BERTH_UPLOAD_MB: '2' }, config: { policy: { rules } } }));
const exported = async (source: string, path: string) => (await berth.call('notion_export', { source, path })).data;
const attached = (type: string, name: string, content: string | Buffer, redirect?: string) =>
  stored(type, { hosted: notion.uploads.host(name, content, redirect), caption: [] });

async function rowsOf({ databaseId }: Source): Promise<Record<string, string>[]> {
  return parse(berth.read((await exported(databaseId, 'tables/')).path), { bom: true, columns: true });
}

describe('a database', () => {
  test('every type of property is written as a person reads it, the title first', async () => {
    const ada = { object: 'user', id: 'u1', name: 'Ada' };
    const cases: [type: string, value: unknown, expected: string][] = [
      ['rich_text', 'Line "one",\r\nline two', 'Line "one",\r\nline two'],
      ['title', 'Crème', 'Crème'],
      ['number', -12.5, '-12.5'],
      ['number', 0, '0'],
      ['number', null, ''],
      ['select', { name: 'High' }, 'High'],
      ['status', { name: 'Done' }, 'Done'],
      ['multi_select', [{ name: 'a' }, { name: 'b' }], 'a, b'],
      ['date', { start: '2026-03-01', end: '2026-03-05', time_zone: null }, '2026-03-01 → 2026-03-05'],
      ['people', [ada, { object: 'user', id: 'u2' }], 'Ada, u2'],
      [
        'files',
        [
          { type: 'file', name: 'a.pdf' },
          { type: 'external', external: { url: 'https://example.com/b' } },
        ],
        'a.pdf, https://example.com/b',
      ],
      ['checkbox', true, 'Yes'],
      ['checkbox', false, 'No'],
      ['url', 'https://example.com', 'https://example.com'],
      ['email', 'ada@example.com', 'ada@example.com'],
      ['phone_number', '+4930123', "'+4930123"],
      ['formula', { type: 'number', number: -3 }, '-3'],
      ['formula', { type: 'string', string: 'late' }, 'late'],
      ['formula', { type: 'boolean', boolean: true }, 'Yes'],
      ['formula', { type: 'date', date: { start: '2026-01-02' } }, '2026-01-02'],
      ['rollup', { type: 'number', number: 9 }, '9'],
      [
        'rollup',
        {
          type: 'array',
          array: [
            { type: 'title', title: text('x') },
            { type: 'number', number: 2 },
          ],
        },
        'x, 2',
      ],
      ['rollup', { type: 'unsupported', unsupported: {} }, "(not available through Notion's API)"],
      ['created_time', '2026-01-01T10:00:00.000Z', '2026-01-01T10:00:00.000Z'],
      ['last_edited_time', '2026-01-02T10:00:00.000Z', '2026-01-02T10:00:00.000Z'],
      ['created_by', ada, 'Ada'],
      ['last_edited_by', ada, 'Ada'],
      ['unique_id', { prefix: 'BUG', number: 4 }, 'BUG-4'],
      ['verification', { state: 'verified' }, 'verified'],
      ['place', { lat: 1, lon: 2, name: 'Dock', address: '1 Quay' }, 'Dock, 1 Quay'],
      ['button', {}, ''],
    ];
    const column = (part: number) =>
      Object.fromEntries(cases.map((each, index) => [`${each[0]} ${index}`, each[part]]));
    const source = notion.addSource('Every type', column(0) as Record<string, string>);
    const row = notion.addRow(source, column(1));
    const rows = await rowsOf(source);
    expect(rows).toEqual([{ ...column(2), 'Notion URL': urlOf(row.id) }]);
    expect(Object.keys(rows[0]!)[0]).toBe('title 1');
  });

  test('a cell or heading that starts like a formula stays text, and numbers stay numbers', async () => {
    const formulas = ['=1+1', '+SUM(A1)', '-2+3', '@cmd', '\t=1', ' =1', '＝1'];
    const source = notion.addSource('Formulas', { '=Name': 'title', Change: 'number' });
    for (const name of [...formulas, '-7']) notion.addRow(source, { '=Name': name, Change: -1 });
    expect((await rowsOf(source)).map((row) => [row["'=Name"], row.Change])).toEqual(
      [...formulas.map((each) => `'${each}`), '-7'].map((name) => [name, '-1']),
    );
  });

  test('relations, people and rollups go past the first 25, without a request for each related page', async () => {
    const parts = notion.addSource('Parts', { Name: 'title' });
    const related = numbered(230, (index) => `Part ${index}`).map((Name) => notion.addRow(parts, { Name }));
    const hidden = notion.addPage('Hidden', [], []);
    const rollup = { type: 'rollup', rollup: { relation_property_name: 'Parts' } };
    const relation = { type: 'relation', relation: { data_source_id: parts.id } };
    const source = notion.addSource('Kits', {
      Name: 'title',
      Parts: relation,
      Total: rollup,
      Each: rollup,
      Team: 'people',
    });
    const items = related.map(() => ({ type: 'number', number: 2 }));
    notion.addRow(source, {
      Parts: [...related, hidden].map(({ id }) => ({ id })),
      Total: { type: 'number', number: 460, items, ofFirst25: { type: 'number', number: 50 } },
      Each: { type: 'array', array: [], items, ofFirst25: { type: 'array', array: items.slice(0, 25) } },
      Team: numbered(30, String).map((id) => ({ id, name: `P${id}` })),
    });
    expect((await rowsOf(source))[0]).toMatchObject({
      Parts: [...related.map(titleOf), urlOf(hidden.id)].join(', '),
      Total: '460',
      Each: numbered(230, () => '2').join(', '),
      Team: numbered(30, (index) => `P${index}`).join(', '),
    });
    expect(notion.requests.length).toBeLessThan(25);
  });

  test('an empty one gives its headings, and one with several data sources names them', async () => {
    const databaseId = randomUUID();
    const [first, second] = ['First', 'Second'].map((title) => notion.addSource(title, { Name: 'title' }, databaseId));
    const { message } = await berth.fail('notion_export', { source: databaseId, path: 'a.csv' });
    expect(message).toContain(`${first!.id} ("First"), ${second!.id} ("Second")`);
    expect(await exported(second!.id, 'a.csv')).toMatchObject({ rows: 0, columns: ['Name', 'Notion URL'] });
    expect(berth.read('a.csv')).toBe('\uFEFFName,Notion URL\n');
    expect((await berth.fail('notion_export', { source: first!.id, path: 'a.xlsx' })).message).toContain(
      'ends in .csv',
    );
  });
});

describe('a page', () => {
  test('its attachments are downloaded beside it without the token, and publishing the file brings them back', async () => {
    const picture = randomBytes(1_500_000);
    const page = notion.addPage('Trip', [
      paragraph('Notes'),
      attached('image', 'my map.png', picture),
      attached('image', 'my map.png', 'second'),
      attached('pdf', 'ticket.pdf', '%PDF'),
      stored('image', { type: 'external', external: { url: 'https://example.com/a.png' }, caption: text('Elsewhere') }),
    ]);
    expect(await exported(page.id, 'out/trip #1.md')).toMatchObject({ type: 'page', attachments: 3, notes: [] });
    expect(berth.read('out/trip #1.md').split('\n\n')).toEqual([
      '# Trip',
      'Notes',
      '![](trip%20%231.files/my-map.png)',
      '![](trip%20%231.files/my-map-2.png)',
      '[ticket.pdf](trip%20%231.files/ticket.pdf)',
      '![Elsewhere](https://example.com/a.png)\n',
    ]);
    expect(readFileSync(join(berth.files, 'out/trip #1.files/my-map.png')).equals(picture)).toBe(true);
    expect(notion.requests.filter(({ line }) => line.includes('/storage/')).map((each) => each.authorization)).toEqual(
      Array(3).fill(undefined),
    );
    const copy = await written('notion_publish', { path: 'out/trip #1.md' });
    expect([titleOf(copy), outline(copy.children)]).toEqual(['Trip', outline(page.children)]);
  });

  test("a row's properties are its front matter", async () => {
    const row = notion.addRow(notion.addSource('Bugs', { Name: 'title', Note: 'rich_text' }), {
      Name: 'Crash',
      Note: 'a: b',
    });
    await exported(row.id, 'crash.md');
    expect(berth.read('crash.md')).toBe('---\nNote: "a: b"\n---\n\n# Crash\n');
  });

  test.each([
    ['../../escape', 'escape.md'],
    ['/etc/passwd', 'etc-passwd.md'],
    ['..', 'Untitled.md'],
    ['.git\\hooks\0\n', 'git-hooks.md'],
    ['語'.repeat(500), `${'語'.repeat(50)}.md`],
  ])('the title or file name %j stays inside the target', async (title, name) => {
    const folder = randomUUID();
    const page = notion.addPage(title, [attached('file', title, 'x')]);
    expect((await exported(page.id, `${folder}/`)).path).toBe(`${folder}/${name}`);
    const made = readdirSync(join(berth.files, folder), { recursive: true }) as string[];
    expect(made.map((path) => path.split('/').length).sort()).toEqual([1, 1, 2]);
  });

  test('an address that has expired is asked for again', async () => {
    const page = notion.addPage('Slow', [attached('file', 'late.txt', 'in time')]);
    notion.faults = [{ on: /storage/, before: () => notion.uploads.signature++ }];
    await exported(page.id, 'slow.md');
    expect(berth.read('slow.files/late.txt')).toBe('in time');
  });

  test('an attachment at a private address, or over the limit, is left out and told', async () => {
    let visits = 0;
    const other = createServer((_request, response) => response.end(String(++visits))).listen(0, '127.0.0.1');
    onTestFinished(() => void other.close());
    await once(other, 'listening');
    const page = notion.addPage('Partly', [
      attached('file', 'inside.txt', '', `http://127.0.0.1:${(other.address() as any).port}/`),
      attached('file', 'large.txt', Buffer.alloc(3 * 2 ** 20)),
      attached('file', 'moved.txt', '', notion.uploads.signedUrl(notion.uploads.host('there.txt', 'fine'))),
    ]);
    expect(await exported(page.id, 'partly.md')).toMatchObject({
      attachments: 1,
      notes: [expect.stringMatching(/inside.txt.*no public address/), expect.stringMatching(/large.txt.*over 2 MB/)],
    });
    expect(visits).toBe(0);
    expect(berth.read('partly.files/moved.txt')).toBe('fine');
    await expect.poll(() => readdirSync(join(berth.files, 'partly.files'))).toEqual(['moved.txt']);
  });

  test('policy sees the path and each attachment, and the workspace is not left', async () => {
    const page = notion.addPage('Keys', [attached('file', 'deploy.key', 'x')]);
    const codeAt = async (path: string) => (await berth.fail('notion_export', { source: page.id, path })).code;
    expect(await codeAt('locked/keys.md')).toBe('E_DENIED');
    expect(await codeAt('keys.md')).toBe('E_DENIED');
    expect(await codeAt('../keys.md')).toBe('E_OUTSIDE_WORKSPACE');
    expect(readdirSync(berth.files).filter((name) => /keys|locked/.test(name))).toEqual([]);
  });

  test('an automatic checkpoint undoes an export', async () => {
    await berth.call('create_workspace', { name: 'fresh' });
    const workspace = 'fresh';
    await berth.call('notion_export', { workspace, source: notion.addPage('New').id, path: 'new.md' });
    const { checkpoints } = (await berth.call('list_checkpoints', { workspace })).data;
    const before = checkpoints.find(({ label }: any) => label === 'Before notion_export new.md');
    await berth.call('restore_checkpoint', { workspace, id: before.id, paths: ['new.md'] });
    expect(await berth.sh('ls', { workspace })).toBe('');
  });
});
