import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeEach, expect, test } from 'vitest';
import { button, sees, submit, useConsole } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { checkpoint, checkpoints, treeOf, WIPE } from './support.ts';

const berth = useBerth({
  env: { BERTH_HISTORY_MB: '8', BERTH_HISTORY_FILE_MB: '1' },
  config: { templates: { app: { setup: 'echo ran >> setups; mkdir -p node_modules; echo lib > node_modules/lib' } } },
});
const web = useConsole(berth);
const home = join(berth.dataDir, 'workspaces/default/home');
const restore = (id: string, more = {}) => berth.call('restore_checkpoint', { id, ...more });
const whole = async (more = {}) => (await berth.call('create_checkpoint', { whole: true, ...more })).data.id;

beforeEach(() => berth.sh(`${WIPE}; cd; ${WIPE}`).then(() => {}));

test('the home folder is restored only on request, less its caches, and that can be undone', async () => {
  await berth.sh('echo old > file; cd; mkdir -p .config .npm; echo old | tee .config/a .config/b .npm/cached');
  const id = await checkpoint(berth);
  await berth.sh('echo new > file; cd; echo new | tee .config/a .config/b .npm/cached added');
  const state = () => berth.sh('cat file; cd; cat .config/a .config/b .npm/cached; ls');

  const without = await restore(id);
  expect(without.text).toContain('The home folder differs too, and was left alone. home: true restores it.');
  expect(await state()).toBe('old\nnew\nnew\nnew\nadded\n');
  await berth.sh('echo new > file');
  await restore(id, { home: true, paths: ['~/.config/a'] });
  expect(await state()).toBe('new\nold\nnew\nnew\nadded\n');
  const { data, text } = await restore(id, { home: true });
  expect(await state()).toBe('old\nold\nold\nnew\n');
  expect(text).toContain(`Restoring ${data.undoId} with home: true undoes this.`);
  expect((await berth.cli('checkpoint', 'restore', data.undoId, '--home')).exitCode).toBe(0);
  expect(await state()).toBe('new\nold\nnew\nnew\nadded\n');
  const outside = await berth.fail('restore_checkpoint', { id, home: true, paths: ['~/../../workspace/file'] });
  expect(outside.code).toBe('E_OUTSIDE_WORKSPACE');
});

test('an automatic checkpoint saves the home folder of an empty workspace before it is wiped', async () => {
  await berth.call('create_workspace', { name: 'empty' });
  const workspace = 'empty';
  await berth.sh('echo precious > ~/notes', { workspace });
  await berth.sh('rm -r ~/notes', { workspace });
  await berth.call('create_checkpoint', { workspace });
  const saved = (await checkpoints(berth, workspace)).find(({ beforeMassDeletion }) => beforeMassDeletion);
  await restore(saved.id, { workspace, home: true });
  expect(await berth.sh('cat ~/notes', { workspace })).toBe('precious\n');
});

test('a viewer learns nothing of the home folder, from diffs, counts or the results of a restore', async () => {
  const id = await checkpoint(berth);
  await berth.sh('cd; echo $((6 * 7))-content > $((6 * 7))-name');
  const to = await whole();
  const command = 'exec 3< ~/*-name; echo ready; exec sleep 600';
  await berth.call('start_background_process', { command, wait_for: 'ready' });
  const { data } = await restore(id, { home: true, stop_processes: true });
  expect(data.heldBy).toMatchObject([{ program: 'sleep', paths: ['~'], stopped: true }]);

  const viewer = await addPerson(berth, 'vic', 'viewer');
  const seen = async (path: string) => (await viewer.fetch('GET', `/api/workspaces/default/${path}`)).text();
  const changes = `changes?from=${id}&to=${to}&diff=true`;
  expect(JSON.parse(await seen(changes))).toMatchObject({ total: 0, diff: '' });
  expect(JSON.parse(await seen('checkpoints')).checkpoints[1]).toMatchObject({ id: to, files: 0, home: true });
  expect(await seen('activity')).toContain('restore_checkpoint');
  for (const path of ['checkpoints', 'activity', `${changes}&path=~`, `${changes}&path=/home/berth`])
    expect(await seen(path)).not.toMatch(/42-(name|content)|[0-9a-f]{64}/);
});

test('a whole checkpoint brings back dependencies, caches and large files, and its undo is whole too', async () => {
  await berth.sh(`mkdir -p node_modules/a target ~/.cache; echo 1 | tee node_modules/a/x target/CACHEDIR.TAG ~/.cache/c
    truncate -s 2M large`);
  const before = [treeOf(berth.files), treeOf(home)];
  const { data, text } = await berth.call('create_checkpoint', { whole: true });
  expect(data).toMatchObject({ whole: true, files: 3, leftOut: { count: 0 } });
  expect(text).toContain('It is whole');
  await berth.sh('rm -r node_modules/a target large ~/.cache; echo 2 > node_modules/b');
  const after = [treeOf(berth.files), treeOf(home)];
  const { undoId } = (await restore(data.id, { home: true })).data;
  expect([treeOf(berth.files), treeOf(home)]).toEqual(before);
  // Deleting a checkpoint frees unused content, which must spare every tree of the others.
  await berth.api('DELETE', '/api/workspaces/:workspace/checkpoints/:id', { workspace: 'default', id: data.id });
  await restore(undoId, { home: true });
  expect([treeOf(berth.files), treeOf(home)]).toEqual(after);
});

test('"No changes" is never said of what was not looked at', async () => {
  await berth.sh('mkdir node_modules; echo 1 > node_modules/x');
  const [ordinary, everything] = [await checkpoint(berth), await whole()];
  await berth.sh('echo 2 | tee node_modules/x ~/y');
  for (const since of [ordinary, everything]) {
    const { text, data } = await berth.call('show_changes', { since });
    expect(text).toMatch(/^No changes since .*, in what was compared\.\nNot covered: node_modules/);
    expect(data.note).toBe('Not compared: what is not covered, the home folder and system packages.');
  }
  const blind = await berth.call('show_changes', { since: ordinary, path: 'node_modules/x' });
  expect(blind.text).toContain('node_modules/x was not compared');
  expect(blind.text).not.toContain('No changes');
  expect(blind.data.isCompared).toBe(false);
  expect((await berth.call('show_changes', { since: everything, path: 'node_modules' })).data.diff).toContain('-1\n+2');
});

test('a fork of a whole checkpoint skips set-up, any other runs it, and neither gets logins', async () => {
  const workspace = 'parent';
  await berth.call('create_workspace', { name: workspace, template: 'app' });
  const profile = 'echo "export FROM_PROFILE=yes" > .profile';
  await berth.sh(`echo edited > node_modules/lib; cd; mkdir .ssh; touch .ssh/key .npmrc; ${profile}`, { workspace });
  const ordinary = (await berth.call('create_checkpoint', { workspace })).data.id;
  const forks = {
    light: [ordinary, 'ran\nran\nlib\n', 'Of the home folder, it lacks caches and known credential files'],
    full: [await whole({ workspace }), 'ran\nedited\n', 'it has the dependencies and the home folder'],
  };
  for (const [name, [from_checkpoint, expected, note]] of Object.entries(forks)) {
    const created = await berth.call('create_workspace', { name, from_workspace: workspace, from_checkpoint });
    expect(created.data.note).toContain(note);
    const origin = (await checkpoints(berth, name)).at(-1);
    expect(await berth.sh('cat setups node_modules/lib', { workspace: name })).toBe(expected);
    await restore(origin.id, { workspace: name, home: true });
    expect(await berth.sh('ls -A ~; echo $FROM_PROFILE', { workspace: name })).toBe('.profile\nyes\n');
  }
});

needs('chromium')('the console takes a whole checkpoint, and restores the home folder with it', async () => {
  await berth.sh('mkdir node_modules; touch node_modules/x ~/y');
  const page = await web.open(await addPerson(berth, 'ada'), '/workspaces/default/changes');
  await button(page, 'Take a checkpoint').click();
  await page.getByLabel('Label').fill('Everything');
  await page.getByRole('checkbox', { name: /^Whole/ }).check();
  await submit(page, 'Take it');
  await berth.sh('rm node_modules/x ~/y');
  await page.getByRole('link', { name: /^Everything.*Whole$/ }).click();
  await sees(page, 'Dependencies and the home folder were not compared.');
  await button(page, 'Restore all').click();
  await page.getByLabel('Restore the home folder too').check();
  await submit(page, 'Restore');
  expect([join(berth.files, 'node_modules/x'), join(home, 'y')].map(existsSync)).toEqual([true, true]);
});

test('a home folder that is too large is left out, and said to be, while the files are still saved', async () => {
  await berth.sh('echo saved > file; for n in 1 2 3 4; do head -c 900000 /dev/urandom > ~/$n; done');
  const { data, text } = await berth.call('create_checkpoint');
  expect(data).toMatchObject({ home: false, files: 1 });
  expect(text).toContain('The home folder is not covered. It has over 2 MB of new files.');
});

test("the last format's checkpoints restore their files, and their lack of a home is not an empty one", async () => {
  await berth.sh('echo old > file; echo mine > ~/notes');
  const id = await checkpoint(berth);
  await berth.stop();
  const store = new Sqlite(join(berth.dataDir, 'history/default.db'));
  store.exec(`ALTER TABLE checkpoints DROP COLUMN home_root; ALTER TABLE checkpoints DROP COLUMN whole_root;
    ALTER TABLE last_scans DROP COLUMN home_root; PRAGMA user_version = 2`);
  store.close();
  await berth.start();
  await berth.sh('echo new > file');
  expect((await berth.fail('restore_checkpoint', { id, home: true })).message).toContain('does not cover the home');
  expect(berth.read('file')).toBe('new\n');
  expect((await restore(id)).data.home).toBe('unknown');
  expect(await berth.sh('cat file ~/notes')).toBe('old\nmine\n');
});
