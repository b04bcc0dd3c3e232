import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { checkpoint, inodeOf, storedBytes, treeOf, WIPE, writeMany } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false', BERTH_HISTORY_FILE_MB: '2' } });
const restore = async (id: string, paths?: string[]) => (await berth.call('restore_checkpoint', { id, paths })).data;
const GIT = 'git -c user.name=Test -c user.email=test@example.com';

beforeEach(() => berth.sh(WIPE).then(() => {}));

needs('git')('a wipe of all that a command can write is undone byte for byte', async () => {
  berth.write({ '.env': 'KEY=1\r\n', '.gitignore': '.env\n', 'a/b/data.bin': randomBytes(1_300_000), empty: '' });
  await berth.sh(`set -e; mkdir -p hollow/inner locked; echo run > run.sh; chmod 751 run.sh; ln -s a/b here; ln -s /no/where broken
    echo x > locked/file; chmod 555 locked; echo latin > "$(printf 'caf\\xe9')"; echo y > "$(printf 'two\\nlines é')"
    git init -q; git add -A; ${GIT} commit -qm unpushed; git init -q nested; cd nested; ${GIT} commit -qm inner --allow-empty`);
  const before = treeOf(berth.files);
  const id = await checkpoint(berth);
  expect(treeOf(berth.files)).toEqual(before);

  await berth.sh(WIPE);
  expect(readdirSync(berth.files)).toEqual([]);
  expect(await restore(id)).toMatchObject({ problemCount: 0 });
  expect(treeOf(berth.files)).toEqual(before);
  expect(await berth.sh('git fsck 2>/dev/null; git log --format=%s; git -C nested log --format=%s')).toBe(
    'unpushed\ninner\n',
  );
});

test('a restore is undone by restoring its undoId, and touches only what differs', async () => {
  berth.write({ same: 'same', changed: 'old', gone: 'gone' });
  const id = await checkpoint(berth, 'start');
  await berth.sh('echo new > changed; rm gone; mkdir -p added/deep; echo a > added/deep/file');
  const [later, inode] = [treeOf(berth.files), inodeOf(berth, 'same')];
  const { text, data } = await berth.call('restore_checkpoint', { id: 'start' });
  expect(text).toBe(`Restored ${id}: 2 files written, 1 removed.\nRestoring ${data.undoId} undoes this.`);
  expect(readdirSync(berth.files)).toEqual(['changed', 'gone', 'same']);
  expect(inodeOf(berth, 'same')).toBe(inode);
  await restore(data.undoId);
  expect(treeOf(berth.files)).toEqual(later);
});

test('paths restore those alone, however they are written', async () => {
  berth.write({ 'src/a': 'a', 'src/b': 'b', 'docs/deep/é.md': 'c', 'docs/other': 'd' });
  const id = await checkpoint(berth);
  await berth.sh('echo 1 > src/a; echo 2 > src/b; rm -r docs; mkdir new; touch new/x new/y');
  await restore(id, ['/workspace/src/a', './docs/deep/', 'new/x']);
  expect(await berth.sh('find . -type f | sort; cat src/a src/b')).toBe(
    './docs/deep/é.md\n./new/y\n./src/a\n./src/b\na2\n',
  );
});

test('a wrong id or path is named, and nothing changes', async () => {
  berth.write({ file: 'old', 'node_modules/x': 'x' });
  const id = await checkpoint(berth);
  berth.write({ file: 'new' });
  const refusal = (args: object) => berth.fail('restore_checkpoint', { id, ...args });
  expect((await refusal({ id: 'cp_0' })).text).toMatch(/^E_NOT_FOUND.*cp_0.*list_checkpoints/);
  expect((await refusal({ paths: ['file', 'flie'] })).text).toMatch(/^E_NOT_FOUND: flie is in neither/);
  expect((await refusal({ paths: ['node_modules/x'] })).text).toMatch(/leaves out node_modules\/x/);
  expect((await refusal({ paths: ['../etc'] })).code).toBe('E_OUTSIDE_WORKSPACE');
  expect((await refusal({ paths: [] })).code).toBe('E_INVALID_ARGUMENT');
  expect(berth.read('file')).toBe('new');
});

test('what is left out is named, and no restore deletes or replaces it', async () => {
  const big = Buffer.alloc(3 * 2 ** 20);
  berth.write({ grows: 'small', shrinks: big, 'node_modules/a': 'a', 'target/CACHEDIR.TAG': '', 'env/code.py': '' });
  berth.write({ '.git/objects/pack/big.pack': big, '.git/refs/heads/.cache/x': 'ref', becomesFolder: 'file' });
  const { text, data } = await berth.call('create_checkpoint');
  expect(text).toContain(
    'holds 5 files.\nNot covered: node_modules (dependencies or cache), shrinks (over the size limit), target (dependencies or cache).',
  );

  await berth.sh('rm becomesFolder; mkfifo pipe');
  berth.write({ grows: big, shrinks: 'now small', 'app/node_modules/b': 'b', 'app/index.js': '', later: big });
  berth.write({ 'becomesFolder/node_modules/c': 'c' });
  const { problems } = await restore(data.id);
  expect(problems).toEqual([
    expect.stringMatching(/^grows is now/),
    expect.stringMatching(/^becomesFolder is a folder/),
  ]);
  for (const kept of ['node_modules/a', 'app/node_modules/b', 'later', 'pipe', 'becomesFolder/node_modules/c'])
    expect(existsSync(join(berth.files, kept)), kept).toBe(true);
  expect(existsSync(join(berth.files, 'app/index.js'))).toBe(false);
  expect([berth.read('grows').length, berth.read('shrinks')]).toEqual([big.length, 'now small']);
});

test('files and folders that their owner has closed are covered, and stay closed', async () => {
  await berth.sh('mkdir shut; echo secret > shut/file; chmod 000 shut/file shut');
  const id = await checkpoint(berth);
  expect(await berth.sh('stat -c %a shut')).toBe('0\n');
  await berth.sh(WIPE);
  await restore(id);
  const look = 'stat -c %a shut; chmod 700 shut; stat -c %a shut/file; chmod 600 shut/file; cat shut/file';
  expect(await berth.sh(look)).toBe('0\n0\nsecret\n');
});

test('a folder that became a symlink is restored without writing through it', async () => {
  berth.write({ 'src/file': 'mine' });
  const id = await checkpoint(berth);
  await berth.sh('rm -r src; mkdir -p ~/elsewhere; ln -s ~/elsewhere src');
  await restore(id, ['src/file']);
  expect(await berth.sh('ls ~/elsewhere; stat -c %F src; cat src/file')).toBe('directory\nmine');
});

test('a change that keeps size and modification time is seen', async () => {
  await berth.sh('echo one > file; touch -d 2020-01-01 file; sleep 0.1');
  const id = await checkpoint(berth);
  await berth.sh('echo two > file; touch -d 2020-01-01 file');
  await restore(id);
  expect(berth.read('file')).toBe('one\n');
});

test('storage grows with the change, not with the folder or the file', async () => {
  writeMany(join(berth.files, 'flat'), 3000);
  berth.write({ log: randomBytes(3 * 2 ** 19) });
  await checkpoint(berth);
  const before = await storedBytes(berth);
  berth.write({ 'flat/0-added.txt': 'new' });
  rmSync(join(berth.files, 'flat/2000.txt'));
  await berth.sh('echo more >> log; cp log copy');
  await checkpoint(berth);
  expect((await storedBytes(berth)) - before).toBeLessThan(60_000);
});
