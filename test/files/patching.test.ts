import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patchPaths } from '../../sandbox-image/protocol/patch/parse.ts';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { numbered } from './support.ts';

const berth = useBerth();
const at = (path) => join(berth.files, path);
const unified = (body) => `--- a/f.txt\n+++ b/f.txt\n${body}`;
const envelope = (body) => `*** Begin Patch\n${body}\n*** End Patch\n`;
const update = (body) => envelope(`*** Update File: f.txt\n${body}`);

test.each([
  ['wrong line numbers and counts', 'a\nb\nc\n', unified('@@ -40,9 +40,1 @@\n a\n-b\n+B\n c\n'), 'a\nB\nc\n'],
  ['no numbers at all', 'a\nb\n', unified('@@ @@\n-b\n+B\n'), 'a\nB\n'],
  ['a code fence around it', 'a\n', `Here:\n\`\`\`diff\n${unified('@@ -1 +1 @@\n-a\n+b\n')}\`\`\`\n`, 'b\n'],
  ['a CRLF file with a BOM', '\uFEFFa\r\nb\r\n', unified('@@ -1,2 +1,3 @@\n a\n+x\n b\n'), '\uFEFFa\r\nx\r\nb\r\n'],
  ['CRLF and a BOM of its own', 'a\n', `\uFEFF${update('-a\n+b').replaceAll('\n', '\r\n')}`, 'b\n'],
  ['CR endings of its own', 'a\n', update('-a\n+b').replaceAll('\n', '\r'), 'b\n'],
  ['a bare empty context line', 'a\n\nb\n', update('@@\n a\n\n-b\n+B'), 'a\n\nB\n'],
  ['trailing spaces in the file', 'a  \nb\n', update(' a\n-b\n+B'), 'a  \nB\n'],
  ['lines that look like headers', '-- x\n', unified('@@ -1 +1 @@\n--- x\n+++ y\n'), '++ y\n'],
  ['a final newline added', 'a', unified('@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n'), 'a\n'],
  ['a file without a final newline', 'a', update(' a\n+b'), 'a\nb'],
  ['a line number that picks a repeat', 'x\nx\nx\n', unified('@@ -2 +2 @@\n-x\n+y\n'), 'x\ny\nx\n'],
  ['an anchor that picks a repeat', 'f()\n x\ng()\n x\n', update('@@ g()\n- x\n+ y'), 'f()\n x\ng()\n y\n'],
  ['an end-of-file mark', 'x\nm\nx\n', update('@@\n-x\n+y\n*** End of File'), 'x\nm\ny\n'],
  ['hunks out of order', 'a\nb\nc\n', update('@@\n-c\n+C\n\n@@\n-a\n+A'), 'A\nb\nC\n'],
  ['one file twice', 'a\n', update('-a\n+b\n*** Update File: ./f.txt\n-b\n+c'), 'c\n'],
  ['a file deleted and added', 'a\n', envelope('*** Delete File: f.txt\n*** Add File: f.txt\n+new'), 'new\n'],
  [
    'closed headers',
    'a\n',
    '*** Begin Patch ***\n*** Update File: f.txt ***\n-a\n+b\n*** End of File ***\n*** End Patch ***',
    'b\n',
  ],
  [
    'a time after spaces',
    'a\n',
    '--- f.txt  2024-01-02 03:04:05\n+++ f.txt  2024-01-02 03:04:06.5 +0100\n@@\n-a\n+b\n',
    'b\n',
  ],
])('applies a patch with %s', async (_name, before, patch, after) => {
  berth.write({ 'f.txt': before });
  await berth.call('apply_patch', { patch });
  expect(berth.read('f.txt')).toBe(after);
});

test.each([
  ['no file', 'hello', 'E_INVALID_ARGUMENT', 'names no file'],
  ['no end', '*** Begin Patch\n*** Update File: f.txt\n-x\n', 'E_INVALID_ARGUMENT', 'cut short'],
  ['an unmarked line', unified('@@\n-x\n+y\nmiddle\n-x\n'), 'E_INVALID_ARGUMENT', 'Line 6'],
  ['binary data', 'diff --git a/f.txt b/f.txt\nGIT binary patch\n', 'E_INVALID_ARGUMENT', 'git apply'],
  ['an ambiguous hunk', update('-x\n+y'), 'E_CONFLICT', 'lines 1, 3'],
  ['stale context', update('-middel\n+y'), 'E_CONFLICT', 'line 2:\nmiddle'],
  ['overlapping hunks', update('@@\n-middle\n+a\n@@\n-middle\n+b'), 'E_CONFLICT', 'earlier hunk'],
  [
    'a deletion of less than the file',
    '--- a/f.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n',
    'E_CONFLICT',
    'does not list',
  ],
  ['a new file that exists', envelope('*** Add File: f.txt\n+a'), 'E_EXISTS', 'f.txt'],
  ['a missing file', envelope('*** Delete File: gone.txt'), 'E_NOT_FOUND', 'gone.txt'],
])('refuses a patch with %s', async (_name, patch, code, cause) => {
  berth.write({ 'f.txt': 'x\nmiddle\nx\n' });
  expect(await berth.fail('apply_patch', { patch })).toMatchObject({ code, message: expect.stringContaining(cause) });
  expect(berth.read('f.txt')).toBe('x\nmiddle\nx\n');
});

const MANY = `*** Add File: many/sub/new.txt\n+new\n*** Delete File: many/old.txt\n*** Update File: many/a.sh\n*** Move to: many/b.sh\n-a\n+b`;

test('adds, deletes and moves in one patch, and keeps what it deletes', async () => {
  berth.write({ 'many/old.txt': 'old\n', 'many/a.sh': 'a\n' });
  chmodSync(at('many/a.sh'), 0o755);
  await berth.call('apply_patch', { patch: envelope(MANY), dry_run: true });
  expect(readdirSync(at('many'))).toEqual(['a.sh', 'old.txt']);
  const { data } = await berth.call('apply_patch', { patch: envelope(MANY) });
  expect(data.files.map((file) => file.action)).toEqual(['added', 'deleted', 'moved']);
  expect(readdirSync(at('many'))).toEqual(['b.sh', 'sub']);
  expect([berth.read('many/b.sh'), statSync(at('many/b.sh')).mode & 0o777]).toEqual(['b\n', 0o755]);
  await berth.call('move_path', { from: data.files[1].trashPath, to: 'back.txt' });
  expect(berth.read('back.txt')).toBe('old\n');
});

test.each([
  ['does not match', '*** Update File: f.txt\n-absent\n+x'],
  ['is read-only', '*** Update File: shut/locked.txt\n-a\n+b'],
  ['cannot be removed from its folder', '*** Delete File: shut/locked.txt'],
  ['is a folder that the patch made', '*** Add File: many/sub\n+x'],
])('changes nothing when the last file %s', async (_name, last) => {
  rmSync(at('many'), { recursive: true, force: true });
  berth.write({ 'many/old.txt': 'old\n', 'many/a.sh': 'a\n', 'f.txt': 'f\n' });
  if (!existsSync(at('shut'))) berth.write({ 'shut/locked.txt': 'a\n' });
  chmodSync(at('shut/locked.txt'), 0o444);
  chmodSync(at('shut'), 0o555);
  await berth.fail('apply_patch', { patch: envelope(`${MANY}\n${last}`) });
  chmodSync(at('shut'), 0o755);
  expect(readdirSync(at('many'))).toEqual(['a.sh', 'old.txt']);
  expect([berth.read('many/a.sh'), berth.read('many/old.txt')]).toEqual(['a\n', 'old\n']);
});

needs('git')('applies what git format-patch writes', async () => {
  const identity = ['-c', 'user.name=owner', '-c', 'user.email=owner@example.com'];
  const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: berth.files, encoding: 'utf8' });
  const commit = (message) => git('add', 'repo') + git('commit', '-qm', message);
  git('init', '-q');
  berth.write({
    'repo/a b.txt': numbered(30),
    'repo/é.txt': '\uFEFFa\r\nb\r\n',
    'repo/gone': 'x\n',
    'repo/run': 'r\n',
  });
  commit('first');
  renameSync(at('repo/a b.txt'), at('repo/c d.txt'));
  rmSync(at('repo/gone'));
  chmodSync(at('repo/run'), 0o755);
  berth.write({ 'repo/c d.txt': `${numbered(29)}end`, 'repo/é.txt': '\uFEFFA\r\nb\r\n', 'repo/empty': '' });
  commit('second\n\n- a list\n+ of things');
  const tree = git('write-tree');
  const patch = git('format-patch', '-1', '--stdout');
  git('reset', '-q', '--hard', 'HEAD^');
  await berth.call('apply_patch', { patch });
  git('add', 'repo');
  expect(git('write-tree')).toBe(tree);
});

test.each(['g h.txt ***', 'g h.txt***', '`g h.txt`', '"g h.txt" ***', '**g h.txt**'])(
  'the name %s means the file, for policy too',
  async (name) => {
    rmSync(at('g h.txt'), { force: true });
    await berth.call('apply_patch', { patch: envelope(`*** Add File: ${name}\n+new`) });
    expect(berth.read('g h.txt')).toBe('new\n');
    expect(patchPaths(envelope(`*** Update File: a ***\n*** Move to: ${name}`))).toEqual(['a', 'g h.txt']);
    expect(patchPaths(`--- /dev/null\n+++ ${name}\n@@\n+new`)).toEqual(['g h.txt']);
  },
);

test('lists every path of a patch for policy', () => {
  expect(patchPaths(envelope(MANY))).toEqual(['many/sub/new.txt', 'many/old.txt', 'many/a.sh', 'many/b.sh']);
});
