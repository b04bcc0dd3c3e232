import { chmodSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { expectBounded, numbered } from '../files/support.ts';
import { ownBerth, useBerth } from '../support/berth.ts';

const berth = useBerth();
const search = async (input) => (await berth.call('search_text', input)).data;
const filesWith = async (input) => (await search({ pattern: 'needle', ...input })).matches.map((match) => match.file);
const glob = async (pattern, more = {}) => (await berth.call('glob_files', { pattern, ...more })).data.files;

const VISIBLE = ['.env', 'app/(shop)/[id]/page.tsx', 'src/a.ts', 'src/deep/b.tsx', 'src/deep/c.md'];
const IGNORED = ['dist/out.ts', 'node_modules/x/dist/index.js', 'src/trace.log'];

beforeAll(() => {
  berth.write(Object.fromEntries([...VISIBLE, ...IGNORED, 'app/.git/config'].map((path) => [path, 'needle\n'])));
  berth.write({ '.gitignore': 'node_modules/\ndist\n*.log\ncases/*\n', 'src/data.bin': '\0needle' });
  symlinkSync('/etc', join(berth.files, 'leads-out'));
});

describe('search_text', () => {
  test('searches dotfiles but not .git, and honours .gitignore outside a repository', async () => {
    berth.write({ 'loose/a.log': 'needle\n' });
    expect(await filesWith({ path: 'loose' })).toEqual([]);
    expect(await filesWith({})).toEqual(VISIBLE);
  });

  test('include_ignored adds what is ignored, and a glob does not', async () => {
    expect(await filesWith({ include_ignored: true, glob: '*.ts' })).toEqual(['dist/out.ts', 'src/a.ts']);
    expect(await filesWith({ glob: '**/*' })).toEqual(VISIBLE);
  });

  test.each([
    ['*.{ts,tsx}', ['app/(shop)/[id]/page.tsx', 'src/a.ts', 'src/deep/b.tsx']],
    ['src/**/*.{ts,md}', ['src/a.ts', 'src/deep/c.md']],
    ['!*.{ts,tsx}', ['.env', 'src/deep/c.md']],
  ])('takes the glob %s', async (glob, files) => {
    expect(await filesWith({ glob })).toEqual(files);
  });

  test.each([
    [{ pattern: '(?i)FORCE' }, [1]],
    [{ pattern: 'FORCE', ignore_case: true }, [1]],
    [{ pattern: '--force' }, [1]],
    [{ pattern: 'f(x', literal: true }, [2]],
    [{ pattern: 'x\\)$' }, [2]],
    [{ pattern: '(?<=f\\()x' }, [2]],
    [{ pattern: 'f[^\\n]*' }, [1, 2]],
  ])('finds %j in a CRLF file', async (query, lines) => {
    const text = ['rm --force', 'f(x)'];
    berth.write({ 'cases/crlf.txt': `\uFEFF${text.join('\r\n')}\r\n` });
    const { matches } = await search({ path: 'cases/crlf.txt', ...query });
    expect(matches).toEqual(lines.map((line) => ({ file: 'cases/crlf.txt', line, text: text[line - 1] })));
  });

  test('searches what is named outright, even if it is ignored', async () => {
    expect(await filesWith({ path: 'node_modules/x' })).toEqual(['node_modules/x/dist/index.js']);
    expect(await filesWith({ path: 'src/trace.log' })).toEqual(['src/trace.log']);
  });

  test('searches a 20 MB log, also past a stray NUL', async () => {
    berth.write({ 'cases/big.log': `\0\n${'nothing here at all\n'.repeat(1_050_000)}the cause\n` });
    expect((await search({ path: 'cases/big.log', pattern: 'cause' })).matches).toMatchObject([{ line: 1_050_002 }]);
  });

  test.each([
    [{ pattern: 'f(x' }, 'unclosed group'],
    [{ pattern: 'a\\nb' }, 'one line'],
    [{ pattern: 'a', glob: '*.{ts' }, 'glob'],
    [{ pattern: 'a', glob: '![' }, 'glob'],
  ])('%j is an error, not an empty result', async (input, cause) => {
    const failure = await berth.fail('search_text', input);
    expect(failure).toMatchObject({ code: 'E_INVALID_ARGUMENT', message: expect.stringContaining(cause) });
  });

  test('an empty result says what was searched and what was skipped', async () => {
    const { text, data } = await berth.call('search_text', { pattern: 'absent', path: 'src', glob: '*.ts' });
    expect(text).toMatch(/"absent".*\*\.ts.*src.*include_ignored/);
    expect(data.note).toBe(text);
  });

  test('max_results is a total, and a result stays bounded', async () => {
    berth.write({ 'cases/many/a': numbered(3), 'cases/many/b': numbered(3), 'cases/long': numbered(9000) });
    const some = await search({ path: 'cases/many', pattern: 'line', max_results: 4 });
    expect([some.matches.length, some.truncated]).toEqual([4, true]);
    expect((await search({ path: 'cases/many', pattern: 'line', max_results: 6 })).truncated).toBe(false);
    const result = await berth.call('search_text', {
      path: 'cases/long',
      pattern: '0$',
      max_results: 9000,
      context_lines: 2,
    });
    expectBounded(result);
    expect(result.data.truncatedBy).toBe('size');
  });

  test('a minified line is cut around its match, at a column that read_text_file takes', async () => {
    berth.write({ 'cases/min.js': `${'é;'.repeat(1_000_000)}target${';b'.repeat(1_000_000)}\n` });
    const [match] = (await search({ path: 'cases/min.js', pattern: 'target' })).matches;
    expect(match.text).toMatch(/^…[é;]{50,200}target[;b]{50,400}…$/);
    const read = await berth.call('read_text_file', { path: 'cases/min.js', start_column: match.column });
    expect(read.data.text).toMatch(/^target/);
  });

  test('shows each context line once', async () => {
    berth.write({ 'cases/ten': numbered(10) });
    const { text } = await berth.call('search_text', { path: 'cases/ten', pattern: ' [249]', context_lines: 1 });
    expect(text).toBe('cases/ten\n1-line 1\n2:line 2\n3-line 3\n4:line 4\n5-line 5\n8-line 8\n9:line 9\n10-line 10');
  });

  test('copes with odd names, UTF-16 and a file it may not open', async () => {
    berth.write({ 'cases/odd/a\nb:1:c': 'odd\n', 'cases/odd/shut': 'odd\n' });
    writeFileSync(join(berth.files, 'cases/odd/wide'), Buffer.from('\uFEFFodd\n', 'utf16le'));
    chmodSync(join(berth.files, 'cases/odd/shut'), 0);
    const files = ['cases/odd/a\nb:1:c', 'cases/odd/wide'];
    expect(await filesWith({ path: 'cases/odd', pattern: 'odd' })).toEqual(files);
    expect(await search({ path: 'cases/odd', pattern: 'odd', files_only: true })).toMatchObject({
      files,
      unreadable: 1,
    });
  });
});

describe('glob_files', () => {
  test.each([
    ['*.ts', ['src/a.ts']],
    ['**/*.{md,ts}', ['src/a.ts', 'src/deep/c.md']],
    ['src/*.ts*', ['src/a.ts']],
    ['./src/*/?.md', ['src/deep/c.md']],
    ['/workspace/src/deep/', ['src/deep/b.tsx', 'src/deep/c.md']],
    ['{app,src}/**/*.tsx', ['app/(shop)/[id]/page.tsx', 'src/deep/b.tsx']],
    ['**/(shop)/[id]/*', ['app/(shop)/[id]/page.tsx']],
    ['**/deep/**', ['src/deep/b.tsx', 'src/deep/c.md']],
    ['**/dist/**', []],
    ['s*/*', ['src/a.ts', 'src/data.bin']],
    ['.e*', ['.env']],
    ['node_modules/x/**', ['node_modules/x/dist/index.js']],
    ['absent/*.ts', []],
    ['**/passwd', []],
  ])('%s', async (pattern, files) => {
    expect(await glob(pattern)).toEqual(files);
  });

  test('takes a path, a limit and include_ignored', async () => {
    expect(await glob('deep/*.md', { path: 'src' })).toEqual(['src/deep/c.md']);
    expect(await glob('*.ts', { include_ignored: true })).toEqual(['dist/out.ts', 'src/a.ts']);
    const { data } = await berth.call('glob_files', { pattern: '*', max_results: 2 });
    expect([data.files.length, data.truncated]).toEqual([2, true]);
  });
});

test('dependencies are skipped where no .gitignore names them, unless the search does', async () => {
  const own = await ownBerth().open();
  const [source, installed, python] = ['index.js', 'node_modules/x/index.js', 'api/.venv/lib/y.py'];
  own.write({ [source]: 'needle', [installed]: 'needle', [python]: 'needle' });
  const found = async (args: object) =>
    (await own.call('search_text', { pattern: 'needle', files_only: true, ...args })).data.files;
  expect(await found({})).toEqual([source]);
  expect(await found({ path: 'node_modules' })).toEqual([installed]);
  expect(await found({ glob: '**/.venv/**' })).toEqual([python]);
  expect(await found({ include_ignored: true })).toEqual([python, source, installed]);
});
