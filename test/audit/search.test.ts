import { mkdtempSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { pino } from 'pino';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { ChainVerifier } from '../../server/features/audit/chain.ts';
import { AuditFilter, filterInput } from '../../server/features/audit/filter.ts';
import { searchAudit } from '../../server/features/audit/search.ts';
import { auditFolder, listAuditFiles } from '../../server/kernel/audit/files.ts';
import { AuditLog } from '../../server/kernel/audit/log.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const SEEDED = 100_000;
const AWKWARD = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1', ' =1', '\n=1', '＝1'];
const silent = pino({ level: 'silent' });

const berth = useBerth({}, ({ dataDir }) => {
  const log = new AuditLog(auditFolder(dataDir), 2 ** 27, silent);
  for (let seq = 1; seq <= SEEDED; seq++) {
    const command = seq === 7 ? 'echo "Größe" > C:\\Temp' : `make target-${seq}`;
    log.append({
      event: 'seeded',
      member: seq % 10_000 ? 'ann' : 'bo',
      tool: 'run',
      input: { command },
      outcome: 'ok',
    });
  }
  for (const detail of [...AWKWARD, 'a "quoted", split\r\nline'])
    log.append({ event: 'awkward', token: detail, detail });
  log.close();
});
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
});

const page = (query) => owner.api('GET', '/api/audit', query);
const seqs = async (query) => (await page(query)).entries.map(({ seq }) => seq);

describe('searching', () => {
  test('finds words in any case and order, in values alone, among 100,000 entries', async () => {
    expect(await seqs({ search: ' c:\\temp  "GRÖßE" ' })).toEqual([7]);
    expect(await seqs({ search: 'target-99999 ann' })).toEqual([99_999]);
    expect(await page({ search: 'outcome' })).toEqual({ entries: [], nextCursor: null });
  });

  test('pages follow on from each other while the log grows', async () => {
    const first = await page({ member: 'Bo', limit: 6, tool: '', since: '', cursor: '' });
    await berth.sh('true');
    const second = await page({ member: 'Bo', limit: 6, cursor: first.nextCursor });
    expect([...first.entries, ...second.entries].map(({ seq }) => seq / 10_000)).toEqual([
      10, 9, 8, 7, 6, 5, 4, 3, 2, 1,
    ]);
    expect(second.nextCursor).toBeNull();
  });

  test('filters by token, outcome, flag, call and time', async () => {
    await owner.agent.attempt('run_terminal_command', { command: 'cat .env' });
    await owner.agent.fail('read_text_file', { path: 'missing' });
    const [failed, ended, started] = (await page({ token: owner.tokenId })).entries;
    expect([failed.outcome, ended.event, started.event]).toEqual(['E_NOT_FOUND', 'call', 'call.started']);
    expect(await seqs({ outcome: 'failed', token: 'agent', workspace: 'default' })).toEqual([failed.seq]);
    expect(await seqs({ flagged: true, starts: false })).toEqual([ended.seq]);
    expect(await seqs({ callId: ended.callId })).toEqual([ended.seq, started.seq]);
    expect(await seqs({ callId: ended.callId, since: ended.time })).toEqual([ended.seq]);
    expect(await seqs({ callId: ended.callId, until: ended.time })).toEqual([started.seq]);
    expect(await seqs({ since: '2999-01-01' })).toEqual([]);
  });

  test.each([{ cursor: 'next' }, { since: 'yesterday' }, { limit: 1001 }, { members: 'ann' }])(
    '%o is refused by name',
    (query) =>
      expect(page(query)).rejects.toMatchObject({
        status: 400,
        message: expect.stringContaining(Object.keys(query)[0]!),
      }),
  );
});

describe('the CSV', () => {
  test('holds every matching entry', async () => {
    const response = await owner.fetch('GET', '/api/audit.csv?event=seeded');
    expect(response.headers.get('content-disposition')).toMatch(/^attachment; filename=".*\.csv"$/);
    const lines = (await response.text()).split('\r\n');
    expect(lines).toHaveLength(SEEDED + 2);
    const [row] = parse<any>(`${lines[0]}\r\n${lines.at(-8)}`, { columns: true });
    expect([row.seq, JSON.parse(row.input)]).toEqual(['7', { command: 'echo "Größe" > C:\\Temp' }]);
  });

  test('keeps a cell that starts like a formula as text', async () => {
    const bytes = Buffer.from(await (await owner.fetch('GET', '/api/audit.csv?event=awkward')).arrayBuffer());
    expect(bytes.subarray(0, 3).toString('hex')).toBe('efbbbf');
    const rows = parse<any>(bytes, { columns: true, bom: true }).reverse();
    const expected = [...AWKWARD.map((text) => `'${text}`), 'a "quoted", split\r\nline'];
    expect([rows.map(({ detail }) => detail), rows.map(({ token }) => token)]).toEqual([expected, expected]);
  });
});

test("the chain's state shows an old entry that was changed after the last check", async () => {
  const chain = () => owner.api('GET', '/api/audit/chain');
  const [newest] = (await page({ limit: 1 })).entries;
  expect(await chain()).toEqual({ intact: true, entries: newest.seq, head: newest.hash, problems: [], notes: [] });
  await berth.sh('true');
  expect(await chain()).toMatchObject({ intact: true, entries: (await seqs({ limit: 1 }))[0] });
  const { path } = listAuditFiles(auditFolder(berth.dataDir))[0]!;
  const { atime, mtime } = statSync(path);
  writeFileSync(path, readFileSync(path, 'utf8').replace('target-2"', 'target-3"'));
  utimesSync(path, atime, mtime);
  expect(await chain()).toMatchObject({ intact: false, problems: ['000000000001.jsonl:2 was altered'] });
});

function ownLog(keepBytes: number) {
  const log = new AuditLog(mkdtempSync(join(tmpdir(), 'berth-test-')), keepBytes, silent);
  onTestFinished(() => {
    log.close();
    rmSync(log.folder, { recursive: true });
  });
  return log;
}

test('a running server notices that the end of its log was cut off', async () => {
  const log = ownLog(2 ** 20);
  for (const event of ['kept', 'cut']) log.append({ event });
  const { path } = listAuditFiles(log.folder)[0]!;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/.*"cut".*\n/, ''));
  expect((await new ChainVerifier(log.folder, () => log.newest).verify()).problems).toEqual([
    expect.stringContaining('entry 2'),
  ]);
});

test('any paging gives each match once, over files, long lines and pages that end early', async () => {
  const log = ownLog(2 ** 23);
  const words = ['Ünï', 'a"b', 'c\\d', '😀', 'plain'];
  const details = fc
    .sample(fc.tuple(fc.subarray(words), fc.constantFrom(0, 0, 0, 0, 0, 50, 5000, 9000, 30_000, 140_000)), {
      seed: 1,
      numRuns: 150,
    })
    .map(([some, padding]) => `${some.join(' ')} ${'é'.repeat(padding / 2)}`);
  for (const detail of details) log.append({ event: 'note', detail });
  expect(listAuditFiles(log.folder).length).toBeGreaterThan(1);
  const paging = fc.asyncProperty(
    fc.subarray(words),
    fc.integer({ min: 3, max: 200 }),
    fc.constantFrom(1, 2 ** 30),
    async (wanted, limit, mostBytes) => {
      const filter = new AuditFilter(z.object(filterInput).parse({ search: wanted.join(' ').toUpperCase() }));
      const found: number[] = [];
      for (let cursor: string | null = ''; cursor !== null; ) {
        const { entries, nextCursor } = await searchAudit(log.folder, filter, { limit, cursor }, mostBytes);
        found.push(...entries.map(({ seq }) => seq));
        cursor = nextCursor;
      }
      const expected = details.flatMap((detail, index) =>
        wanted.every((word) => detail.includes(word)) ? index + 1 : [],
      );
      expect(found).toEqual(expected.reverse());
    },
  );
  await fc.assert(paging, { seed: 1, numRuns: 20 });
});
