import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { expectBounded, numbered } from './support.ts';

const berth = useBerth();
const at = (path) => join(berth.files, path);
const editing = (path, old_string, new_string, more = {}) => ({ path, edits: [{ old_string, new_string }], ...more });
const edit = (path, from, to, more = {}) => berth.call('edit_text_file', editing(path, from, to, more));
const refused = (path, from, to, more = {}) => berth.fail('edit_text_file', editing(path, from, to, more));

describe('edit_text_file', () => {
  test.each([
    ['writes $$, $& and \\1 as typed', 'a b\n', 'b', "$$ $& \\1 $' $`", "a $$ $& \\1 $' $`\n"],
    ['matches CRLF with \\n, and keeps it', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
    ['gives a line added to a CRLF file CRLF', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['matches LF with CRLF, and keeps it', 'a\nb\n', 'a\r\nb', 'a\r\nc', 'a\nc\n'],
    ['keeps a BOM', '\uFEFFa\n', 'a', 'b', '\uFEFFb\n'],
    ['takes a BOM that was copied along', '\uFEFFa\n', '\uFEFFa', '\uFEFFb', '\uFEFFb\n'],
    ["keeps each line's own ending", 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'A\nb\nC\nD', 'A\r\nb\nC\r\nD\n'],
    ['keeps endings past an inserted line', 'a\nb\r\nc\nd', 'a\nb\nc\nd', 'x\nA\nb\nc\nD', 'x\nA\r\nb\r\nc\nD'],
  ])('%s', async (_name, before, from, to, after) => {
    berth.write({ 'case.txt': before });
    await edit('case.txt', from, to);
    expect(readFileSync(at('case.txt'))).toEqual(Buffer.from(after));
  });

  test('gives a diff with real line numbers, and a dry run writes nothing', async () => {
    berth.write({ 'lines.txt': numbered(30) });
    const { data, text } = await edit('lines.txt', 'line 20\n', 'twenty\n', { dry_run: true });
    expect(data.diff).toBe(
      '--- a/lines.txt\n+++ b/lines.txt\n@@ -17,7 +17,7 @@\n line 17\n line 18\n line 19\n-line 20\n+twenty\n line 21\n line 22\n line 23\n',
    );
    expect(text).toContain(data.diff);
    expect(berth.read('lines.txt')).toBe(numbered(30));
    await edit('lines.txt', 'line 20\n', 'twenty\n', { if_sha256: data.sha256 });
    expect((await refused('lines.txt', 'twenty', 'x', { if_sha256: data.sha256 })).code).toBe('E_PRECONDITION_FAILED');
  });

  test('never rewrites Latin-1 with U+FFFD, and edits it when told the encoding', async () => {
    writeFileSync(at('latin.txt'), Buffer.from('café noir', 'latin1'));
    expect((await refused('latin.txt', 'noir', 'crème')).code).toBe('E_ENCODING');
    expect((await refused('latin.txt', 'noir', '€', { encoding: 'latin1' })).message).toContain('"€"');
    await edit('latin.txt', 'noir', 'crème', { encoding: 'latin1' });
    expect(readFileSync(at('latin.txt'), 'latin1')).toBe('café crème');
  });

  test.each([
    ['little', (text) => Buffer.from(text, 'utf16le')],
    ['big', (text) => Buffer.from(text, 'utf16le').swap16()],
  ])('edits %s-endian UTF-16 with a BOM', async (_order, encode) => {
    writeFileSync(at('wide.txt'), encode('\uFEFFone\r\ntwo\r\n'));
    await edit('wide.txt', 'one\ntwo', 'één\n😀');
    expect(readFileSync(at('wide.txt'))).toEqual(encode('\uFEFFéén\r\n😀\r\n'));
  });

  test('keeps the mode, the owner, symlinks and hard links', async () => {
    berth.write({ 'run.sh': 'one' });
    chmodSync(at('run.sh'), 0o751);
    symlinkSync('run.sh', at('soft'));
    const { mode, uid, gid } = statSync(at('run.sh'));
    await edit('soft', 'one', 'two');
    linkSync(at('run.sh'), at('hard'));
    await edit('run.sh', 'two', 'three, longer');
    await edit('hard', 'three, longer', '4');
    expect([berth.read('run.sh'), berth.read('hard')]).toEqual(['4', '4']);
    expect(statSync(at('run.sh'))).toMatchObject({ mode, uid, gid, nlink: 2 });
    expect(lstatSync(at('soft')).isSymbolicLink()).toBe(true);
  });

  test('refuses a read-only file', async () => {
    berth.write({ 'locked.txt': 'a' });
    chmodSync(at('locked.txt'), 0o444);
    expect((await refused('locked.txt', 'a', 'b')).code).toBe('E_PERMISSION');
  });

  test.each([
    ['one name', () => 'busy.txt'],
    ['a symlink and a hard link', (index) => ['busy.txt', 'busy.soft', 'busy.hard'][index % 3]],
  ])('twenty edits at once through %s all land', async (kind, nameFor) => {
    berth.write({ 'busy.txt': numbered(20) });
    if (kind !== 'one name') {
      symlinkSync('busy.txt', at('busy.soft'));
      linkSync(at('busy.txt'), at('busy.hard'));
    }
    await Promise.all(Array.from({ length: 20 }, (_, i) => edit(nameFor(i), `line ${i + 1}\n`, `done ${i + 1}\n`)));
    expect(berth.read('busy.txt')).toBe(numbered(20).replaceAll('line', 'done'));
  });

  test('a match found twice names both lines, and can be meant', async () => {
    berth.write({ 'twice.txt': 'x\nsame\ny\nsame\n' });
    expect((await refused('twice.txt', 'same', 'z')).message).toContain('lines 2, 4');
    const edits = [{ old_string: 'same', new_string: 'z', expected_occurrences: 2 }];
    await berth.call('edit_text_file', { path: 'twice.txt', edits });
    expect(berth.read('twice.txt')).toBe('x\nz\ny\nz\n');
  });

  test('a match found nowhere shows the nearest text', async () => {
    berth.write({ 'near.js': 'let a;\nfunction total(items) {\n\treturn items.length;\n}\n' });
    expect((await refused('near.js', 'function totl(item)', '')).message).toContain('line 2:\nfunction total(items) {');
    expect((await refused('near.js', '  return items.length;\n}', '')).message).toContain('only in white space');
    berth.write({ 'cr.txt': 'a\rb\r' });
    expect((await refused('cr.txt', 'a\nb', '')).message).toContain('CR alone');
  });

  test('edits apply in order, and one that fails takes all back', async () => {
    berth.write({ 'all.txt': 'a' });
    const edits = ['ab', 'bc', 'zz'].map(([old_string, new_string]) => ({ old_string, new_string }));
    expect((await berth.fail('edit_text_file', { path: 'all.txt', edits })).message).toContain('Edit 3 of 3');
    expect(berth.read('all.txt')).toBe('a');
    await berth.call('edit_text_file', { path: 'all.txt', edits: edits.slice(0, 2) });
    expect(berth.read('all.txt')).toBe('c');
  });

  test('a huge diff is cut, and a minified line is shown where it changed', async () => {
    berth.write({ 'big.txt': numbered(20_000), 'min.js': `${'a;'.repeat(50_000)}old${';b'.repeat(50_000)}\n` });
    const edits = [{ old_string: 'line', new_string: 'row', expected_occurrences: 20_000 }];
    const result = await berth.call('edit_text_file', { path: 'big.txt', edits });
    expectBounded(result);
    expect(result.data).toMatchObject({ truncated: true, diff: expect.stringContaining('+row 20000') });
    expect((await edit('min.js', 'old', 'new')).data.diff).toMatch(/^-….*old.*\n\+….*new/m);
  });

  test('a diff of more lines than can be compared has its true counts and both its ends', async () => {
    berth.write({ 'long.txt': numbered(300_000) });
    const edits = [{ old_string: 'line', new_string: 'row', expected_occurrences: 300_000 }];
    const result = await berth.call('edit_text_file', { path: 'long.txt', edits });
    expectBounded(result);
    expect(result.data.diff).toMatch(/@@ -1,300000 \+1,300000 @@\n-line 1\n[^…]+\n…\n[^…]+\+row 300000\n$/);
  });
});

describe('write_text_file', () => {
  const write = (path, content, more = {}) => berth.call('write_text_file', { path, content, ...more });

  test('makes parents, replaces, appends, and leaves nothing else behind', async () => {
    expect((await write('new/deep/a.txt', 'é')).data).toMatchObject({ bytesWritten: 2, created: true });
    await write('new/deep/a.txt', 'one\r\n');
    const { data } = await write('new/deep/a.txt', 'two\n', { append: true });
    const read = await berth.call('read_text_file', { path: 'new/deep/a.txt' });
    expect(read.data).toMatchObject({ text: 'one\r\ntwo\r\n', sha256: data.sha256 });
    expect(readdirSync(at('new/deep'))).toEqual(['a.txt']);
  });

  test('writes and edits 10 MB', async () => {
    const content = `${'0123456789 "é" \\ abcdefghijklmn\n'.repeat(320_000)}end`;
    expect((await write('ten.txt', content)).data.bytesWritten).toBeGreaterThan(10 * 2 ** 20);
    await edit('ten.txt', 'end', 'END');
    expect(berth.read('ten.txt') === content.replace('end', 'END')).toBe(true);
  });

  test("keeps a file's BOM and encoding unless another is named", async () => {
    await write('wide.csv', 'a', { encoding: 'UTF-16' });
    await write('wide.csv', 'b');
    await write('wide.csv', 'c', { append: true });
    expect(readFileSync(at('wide.csv'))).toEqual(Buffer.from('\uFEFFbc', 'utf16le'));
    await write('wide.csv', 'd', { encoding: 'utf8' });
    expect(readFileSync(at('wide.csv'))).toEqual(Buffer.from('d'));
  });

  test.each([
    [{ path: 'kept.txt', if_sha256: '0'.repeat(64) }, 'E_PRECONDITION_FAILED'],
    [{ path: 'absent/a.txt', if_sha256: '0'.repeat(64) }, 'E_PRECONDITION_FAILED'],
    [{ path: 'kept.txt', content: '\ud83d' }, 'E_ENCODING'],
    [{ path: 'absent/' }, 'E_IS_DIRECTORY'],
    [{ path: 'kept.txt/a' }, 'E_NOT_A_DIRECTORY'],
    [{ path: 'n'.repeat(300) }, 'E_INVALID_PATH'],
  ])('refuses %j', async (input, code) => {
    berth.write({ 'kept.txt': 'kept' });
    expect((await berth.fail('write_text_file', { content: 'x', ...input })).code).toBe(code);
    expect(berth.read('kept.txt')).toBe('kept');
    expect(existsSync(at('absent'))).toBe(false);
  });
});
