import {
  chmodSync,
  existsSync,
  linkSync,
  mkdtempSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Trash } from '../../sandbox-image/daemon/files/trash.ts';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();
const at = (path) => join(berth.files, path);

test('create_directory makes parents, succeeds twice, and refuses a file', async () => {
  expect((await berth.call('create_directory', { path: 'x/y' })).data.created).toBe(true);
  expect((await berth.call('create_directory', { path: 'x/y/' })).data.created).toBe(false);
  berth.write({ 'x/file': '' });
  expect((await berth.fail('create_directory', { path: 'x/file' })).code).toBe('E_EXISTS');
});

describe('move_path', () => {
  test('refuses an existing path unless told to overwrite', async () => {
    berth.write({ a: 'a', b: 'b' });
    expect((await berth.fail('move_path', { from: 'a', to: 'b' })).code).toBe('E_EXISTS');
    expect(berth.read('b')).toBe('b');
    await berth.call('move_path', { from: 'a', to: 'b', overwrite: true });
    expect([existsSync(at('a')), berth.read('b')]).toEqual([false, 'a']);
  });

  test('moves a folder to a new parent, a symlink as itself, and one hard link onto another', async () => {
    berth.write({ 'tree/leaf': 'leaf', first: '1' });
    symlinkSync('/etc', at('out'));
    linkSync(at('first'), at('second'));
    await berth.call('move_path', { from: 'tree', to: 'p/q/tree' });
    await berth.call('move_path', { from: 'out', to: 'p/out' });
    await berth.call('move_path', { from: 'first', to: 'second', overwrite: true });
    expect([berth.read('p/q/tree/leaf'), readlinkSync(at('p/out'))]).toEqual(['leaf', '/etc']);
    expect([existsSync(at('first')), berth.read('second')]).toEqual([false, '1']);
  });

  test.each([
    ['one', 'one/inner', 'E_INVALID_PATH'],
    ['one/f', 'one/f', 'E_INVALID_PATH'],
    ['one', 'two', 'E_EXISTS'],
    ['one/f', 'two', 'E_EXISTS'],
    ['one', 'two/f', 'E_NOT_A_DIRECTORY'],
    ['none', 'three', 'E_NOT_FOUND'],
    ['.', 'three', 'E_PROTECTED_PATH'],
  ])('never overwrites from %s to %s', async (from, to, code) => {
    berth.write({ 'one/f': '1', 'two/f': '2' });
    expect((await berth.fail('move_path', { from, to, overwrite: true })).code).toBe(code);
    expect([berth.read('one/f'), berth.read('two/f')]).toEqual(['1', '2']);
  });
});

describe('delete_path', () => {
  test('a deleted folder comes back whole, the way the result says', async () => {
    berth.write({ 'site/bin/run': 'run' });
    chmodSync(at('site/bin/run'), 0o750);
    symlinkSync('bin/run', at('site/link'));
    expect((await berth.fail('delete_path', { path: 'site' })).message).toContain('recursive');
    const { text } = await berth.call('delete_path', { path: 'site', recursive: true });
    expect(existsSync(at('site'))).toBe(false);
    await berth.call('move_path', JSON.parse(/move_path (\{.*\})/.exec(text)![1]));
    expect([berth.read('site/link'), readlinkSync(at('site/link'))]).toEqual(['run', 'bin/run']);
    expect(statSync(at('site/bin/run')).mode & 0o777).toBe(0o750);
  });

  test('deletes a symlink and not its target', async () => {
    berth.write({ 'target/f': 'f' });
    symlinkSync('target', at('pointer'));
    await berth.call('delete_path', { path: 'pointer/', recursive: true, permanent: true });
    expect([existsSync(at('pointer')), berth.read('target/f')]).toEqual([false, 'f']);
  });

  test('what is too large for the trash stays until it is deleted for good', async () => {
    berth.write({ huge: '' });
    truncateSync(at('huge'), 2 ** 31);
    expect((await berth.fail('delete_path', { path: 'huge' })).code).toBe('E_TOO_LARGE');
    expect((await berth.call('delete_path', { path: 'huge', permanent: true })).data).toEqual({ path: 'huge' });
    expect(existsSync(at('huge'))).toBe(false);
  });

  test.each(['.', '/workspace', 'x/..'])('refuses the workspace itself as %s', async (path) => {
    expect((await berth.fail('delete_path', { path, recursive: true })).code).toBe('E_PROTECTED_PATH');
  });

  test.each([
    { bytes: 25, entries: 9, ageMs: 1e9 },
    { bytes: 999, entries: 2, ageMs: 1e9 },
  ])('the trash drops its oldest entry to stay within %j', async (limits) => {
    const folder = mkdtempSync(join(tmpdir(), 'berth-trash-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const trash = new Trash(folder, limits);
    const kept: string[] = [];
    for (const name of ['a', 'b', 'c']) {
      writeFileSync(join(folder, name), '0123456789');
      kept.push(await trash.take({ path: join(folder, name), name }));
      await new Promise((resolve) => setTimeout(resolve, 3));
    }
    expect(kept.map((path) => existsSync(path))).toEqual([false, true, true]);
  });
});

describe('paths', () => {
  const uses = (path) => [
    ['list_files', { path }],
    ['read_text_file', { path }],
    ['read_bytes', { path }],
    ['read_media_file', { path }],
    ['write_text_file', { path, content: 'x' }],
    ['edit_text_file', { path, edits: [{ old_string: 'a', new_string: 'b' }] }],
    ['apply_patch', { patch: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` }],
    ['create_directory', { path }],
    ['move_path', { from: path, to: 'inside' }],
    ['move_path', { from: 'x', to: path }],
    ['delete_path', { path }],
    ['search_text', { path, pattern: 'x' }],
    ['glob_files', { path, pattern: '*' }],
    ['glob_files', { pattern: `${path}/*` }],
  ];

  test.each(['../berth-probe', '/tmp/berth-probe', '/workspace-two/a', 'leads-out/berth-probe'])(
    'every tool refuses %s',
    async (path) => {
      rmSync(at('leads-out'), { force: true });
      symlinkSync('/tmp', at('leads-out'));
      for (const [tool, input] of uses(path)) {
        const { code, message } = await berth.fail(tool, input);
        expect([tool, code]).toEqual([tool, 'E_OUTSIDE_WORKSPACE']);
        expect(message).not.toContain(berth.dataDir);
      }
    },
  );

  test('a dangling link out, a loop and a NUL are refused', async () => {
    symlinkSync('/tmp/berth-probe', at('dangling'));
    symlinkSync('loop', at('loop'));
    symlinkSync('absent/../spiral', at('spiral'));
    const codeOf = async (path) => (await berth.fail('write_text_file', { path, content: '' })).code;
    expect(await codeOf('dangling')).toBe('E_OUTSIDE_WORKSPACE');
    for (const path of ['loop', 'spiral', 'a\0b']) expect(await codeOf(path)).toBe('E_INVALID_PATH');
  });

  test('an absolute path, and a symlink that stays inside, are followed', async () => {
    berth.write({ 'real/f': 'f' });
    symlinkSync('real', at('alias'));
    const { data } = await berth.call('read_text_file', { path: '/workspace/alias/f' });
    expect(data).toMatchObject({ path: 'real/f', text: 'f' });
  });
});
