import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { expectBounded, numbered } from './support.ts';

const berth = useBerth();
const at = (path) => join(berth.files, path);
const read = async (path, more = {}) => (await berth.call('read_text_file', { path, ...more })).data;

describe('read_text_file', () => {
  test('gives the text as it is, with its facts, in both forms', async () => {
    const content = 'say "hi"\n\ttwo\n';
    const sha256 = createHash('sha256').update(content).digest('hex');
    berth.write({ 'plain.txt': content });
    const { text, data } = await berth.call('read_text_file', { path: 'plain.txt' });
    expect(data).toMatchObject({ text: content, startLine: 1, endLine: 2, totalLines: 2, sha256, truncated: false });
    expect(data).toMatchObject({ lineEnding: 'lf', hasBOM: false, hasTrailingNewline: true });
    expect(text).toBe(`[plain.txt: lines 1-2 of 2, sha256 ${sha256}]\n${content}`);
  });

  test('reads a range, a tail and an empty file', async () => {
    berth.write({ 'ten.txt': numbered(10), 'empty.txt': '' });
    expect(await read('ten.txt', { start_line: 3, end_line: 4 })).toMatchObject({ text: 'line 3\nline 4\n' });
    expect(await read('ten.txt', { start_line: 10, end_line: 99 })).toMatchObject({ text: 'line 10\n', endLine: 10 });
    expect(await read('ten.txt', { tail: 2 })).toMatchObject({ text: 'line 9\nline 10\n', startLine: 9 });
    expect(await read('ten.txt', { tail: 99 })).toMatchObject({ text: numbered(10), startLine: 1 });
    expect(await read('empty.txt')).toMatchObject({ text: '', totalLines: 0, lineEnding: 'none' });
  });

  test.each([
    [{ start_line: 11 }, 'ends at line 10'],
    [{ start_line: 5, end_line: 4 }, 'before start_line'],
    [{ tail: 1, start_line: 1 }, 'tail cannot'],
    [{ start_column: 50 }, 'before column 50'],
    [{ encoding: 'klingon' }, 'not a known text encoding'],
  ])('refuses %j', async (range, cause) => {
    berth.write({ 'ten.txt': numbered(10) });
    const failure = await berth.fail('read_text_file', { path: 'ten.txt', ...range });
    expect(failure).toMatchObject({ code: 'E_INVALID_ARGUMENT', message: expect.stringContaining(cause) });
  });

  test.each([
    ['many lines', numbered(9000)],
    ['one enormous line', `first\n${'"😀\\'.repeat(20_000)}\nlast`],
  ])('pages through %s without losing a character', async (_name, content) => {
    berth.write({ 'long.txt': content });
    let whole = '';
    for (let next: object | undefined = {}; next; ) {
      const result = await berth.call('read_text_file', { path: 'long.txt', ...next });
      const { text, truncated, nextLine, nextColumn } = result.data;
      expectBounded(result);
      expect(text).not.toMatch(/\p{Surrogate}/u);
      if (truncated) expect(result.text).toContain(`start_line: ${nextLine}`);
      whole += text;
      next = truncated ? { start_line: nextLine, start_column: nextColumn } : undefined;
    }
    expect(whole).toBe(content);
  });

  test('a tail that is too long keeps its end', async () => {
    berth.write({ 'long.txt': numbered(9000) });
    const page = await read('long.txt', { tail: 9000 });
    expect(page).toMatchObject({ truncated: true, endLine: 9000 });
    expect(page.text).toMatch(new RegExp(`^line ${page.startLine}\n[^]*line 9000\n$`));
  });

  test('gives the last 50 lines and the first of a 2 GB log', async () => {
    berth.write({ 'huge.log': numbered(2000) });
    truncateSync(at('huge.log'), 2 ** 31);
    appendFileSync(at('huge.log'), `\n${numbered(50)}`);
    expect(await read('huge.log', { tail: 50 })).toMatchObject({ text: numbered(50), truncated: false });
    expect(await read('huge.log', { end_line: 2 })).toMatchObject({ text: numbered(2) });
    rmSync(at('huge.log'));
  });

  test.each(['utf8', 'utf16le'] as const)(
    'seeks by line and column in a %s file too large to load',
    async (encoding) => {
      const filler = 'é'.repeat(18_000_000);
      writeFileSync(at('large.txt'), Buffer.from(`\uFEFFone\n${filler}end\nthree\n`, encoding));
      expect(await read('large.txt', { start_line: 3 })).toMatchObject({ text: 'three\n', hasTrailingNewline: true });
      expect((await read('large.txt', { start_line: 2, start_column: 400_000 })).nextColumn).toBe(429_000);
      expect((await read('large.txt', { tail: 2 })).text).toBe('three\n');
      expect((await berth.fail('read_text_file', { path: 'large.txt', start_line: 4 })).message).toContain('line 3');
      rmSync(at('large.txt'));
    },
  );

  test('reads what a BOM says or encoding names, and guesses nothing', async () => {
    writeFileSync(at('wide.txt'), Buffer.from('\uFEFFcafé\r\n', 'utf16le'));
    writeFileSync(at('latin.txt'), Buffer.from('ok\ncafé', 'latin1'));
    expect(await read('wide.txt')).toMatchObject({ text: 'café\r\n', hasBOM: true, lineEnding: 'crlf' });
    expect(await read('latin.txt', { encoding: 'Latin1' })).toMatchObject({ text: 'ok\ncafé' });
    const failure = await berth.fail('read_text_file', { path: 'latin.txt' });
    expect(failure).toMatchObject({ code: 'E_ENCODING', message: expect.stringContaining('line 2') });
  });

  test.each([
    ['a.pdf', '%PDF-1.4\n', 'read_document'],
    ['a.docx', 'PK\x03\x04\0', 'read_document'],
    ['a.XLSX', 'PK\x03\x04\0', 'read_document'],
    ['a.png', 'PNG\0', 'read_media_file'],
    ['a.out', 'ELF\0', 'read_bytes'],
  ])('names the tool that reads %s', async (path, content, tool) => {
    berth.write({ [path]: content });
    const failure = await berth.fail('read_text_file', { path });
    expect(failure).toMatchObject({ code: 'E_BINARY', message: expect.stringContaining(tool) });
  });

  test("gives a notebook's JSON, and points to read_document", async () => {
    berth.write({ 'a.ipynb': '{"cells":[]}' });
    expect(await read('a.ipynb')).toMatchObject({
      text: '{"cells":[]}',
      note: expect.stringContaining('read_document'),
    });
  });
});

test.each([
  ['read_text_file', {}],
  ['read_bytes', {}],
  ['read_media_file', {}],
  ['write_text_file', { content: 'x' }],
  ['edit_text_file', { edits: [{ old_string: 'a', new_string: 'b' }] }],
  ['search_text', { pattern: 'x' }],
])('%s does not hang on a FIFO', async (tool, more) => {
  execFileSync('mkfifo', [at(`${tool}.fifo`)]);
  expect((await berth.fail(tool, { path: `${tool}.fifo`, ...more })).code).toBe('E_NOT_A_FILE');
});

test('a missing file, a folder and a file used as a folder each have their code', async () => {
  berth.write({ 'folder/file': '' });
  const codeOf = async (path) => (await berth.fail('read_text_file', { path })).code;
  expect(await codeOf('nowhere')).toBe('E_NOT_FOUND');
  expect(await codeOf('folder')).toBe('E_IS_DIRECTORY');
  expect(await codeOf('folder/file/x')).toBe('E_NOT_A_DIRECTORY');
});

test('read_bytes gives any range, and says where to go on', async () => {
  const bytes = randomBytes(50_000);
  writeFileSync(at('noise.bin'), bytes);
  const first = await berth.call('read_bytes', { path: 'noise.bin' });
  expectBounded(first);
  expect(first.text).toContain(`offset: ${first.data.bytesRead}`);
  const { data } = await berth.call('read_bytes', { path: 'noise.bin', offset: 49_990, length: 100 });
  expect(data).toMatchObject({ base64: bytes.subarray(49_990).toString('base64'), bytesRead: 10, size: 50_000 });
});

describe('read_media_file', () => {
  test('passes a small image unchanged, and refuses a damaged one', async () => {
    const png = await sharp(randomBytes(40 * 30 * 3), { raw: { width: 40, height: 30, channels: 3 } })
      .png()
      .toBuffer();
    writeFileSync(at('small.png'), png);
    writeFileSync(at('torn.png'), png.subarray(0, 1000));
    const { text, images } = await berth.call('read_media_file', { path: 'small.png' });
    expect(text).toContain('40x30');
    expect(JSON.stringify(images)).toContain(png.toString('base64'));
    expect((await berth.fail('read_media_file', { path: 'torn.png' })).code).toBe('E_UNSUPPORTED');
  });

  test('scales a large image to a size that models accept', async () => {
    const raw = { width: 2400, height: 1200, channels: 3 } as const;
    await sharp(randomBytes(2400 * 1200 * 3), { raw })
      .png({ compressionLevel: 0 })
      .toFile(at('big.png'));
    const { data, images } = await berth.call('read_media_file', { path: 'big.png' });
    expect(data).toMatchObject({ width: 1568, height: 784, originalWidth: 2400, mimeType: 'image/jpeg' });
    expect(images).toHaveLength(1);
    expect(JSON.stringify(images).length).toBeLessThan(1_001_000);
  });
});

describe('list_files', () => {
  const paths = async (input) => (await berth.call('list_files', input)).data.entries.map((entry) => entry.path);

  test('lists to a depth, and says what it left out', async () => {
    berth.write({ 'app/a.txt': 'abc', 'app/.env': '', 'app/src/b.log': '', 'app/node_modules/x/index.js': '' });
    symlinkSync('src', at('app/link'));
    const { text, data } = await berth.call('list_files', { path: 'app', depth: 3 });
    expect(data.entries[0]).toEqual({ path: 'app/a.txt', type: 'file', size: 3 });
    expect(text.split('\n')).toEqual([
      'app/a.txt (3)',
      'app/link -> src',
      'app/node_modules/ (not opened)',
      'app/src/',
      'app/src/b.log (0)',
      '[1 hidden entry left out; include_hidden lists them.]',
    ]);
    const ignore = ['*.log', 'node_modules/', 'app/link'];
    expect(await paths({ path: 'app', depth: 2, include_hidden: true, ignore })).toEqual([
      'app/.env',
      'app/a.txt',
      'app/src',
    ]);
    expect(await paths({ path: 'app/node_modules' })).toEqual(['app/node_modules/x']);
  });

  test('pages through a large folder', async () => {
    mkdirSync(at('many'));
    for (let index = 0; index < 900; index++) writeFileSync(at(`many/${index}.txt`), '');
    const first = await berth.call('list_files', { path: 'many' });
    expectBounded(first);
    const rest = await paths({ path: 'many', offset: first.data.nextOffset });
    expect(first.data.entries.length + rest.length).toBe(900);
    expect(new Set([...first.data.entries.map((entry) => entry.path), ...rest]).size).toBe(900);
  });
});
