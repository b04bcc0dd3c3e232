import { execFileSync } from 'node:child_process';
import { beforeEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { checkpoint, checkpoints, treeOf, WIPE, writeMany } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false' } });
const changes = (query: Record<string, string>) =>
  berth.api('GET', '/api/workspaces/:workspace/changes', { workspace: 'default', ...query });
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

beforeEach(() => berth.sh(WIPE).then(() => {}));

test('with no checkpoint there is nothing to list or compare with', async () => {
  expect((await berth.call('list_checkpoints')).text).toMatch(/^No checkpoints yet/);
  expect((await berth.fail('show_changes')).text).toMatch(/^E_NOT_FOUND.*create_checkpoint/);
});

test('changes made by commands are listed and shown as a diff', async () => {
  berth.write({ 'a.txt': 'one\ntwo\n', gone: 'bye\n', 'run.sh': 'x\n', 'logo.png': Buffer.from([0, 1]) });
  const id = await checkpoint(berth, 'tidy');
  expect((await berth.call('show_changes')).text).toMatch(new RegExp(`^No changes since ${id} \\(tidy, `));
  await berth.sh('sed -i s/two/2/ a.txt; rm gone; chmod 755 run.sh; echo >> logo.png; mkdir void node_modules');
  const { text, data } = await berth.call('show_changes');
  expect(text.split('\n').slice(1, 8)).toEqual([
    'modified a.txt',
    'deleted gone',
    'modified logo.png',
    'added node_modules (not covered)',
    'modified run.sh (mode 644 to 755)',
    'added void/',
    'Not covered: node_modules (dependencies or cache).',
  ]);
  expect(data.diff).toContain('--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n');
  expect(data.diff).toContain('Binary files a/logo.png and b/logo.png differ');
  expect(text).toContain(data.diff.trimEnd());
  expect((await berth.call('show_changes', { since: id, path: 'gone' })).data.files).toEqual([
    { path: 'gone', status: 'deleted', type: 'file' },
  ]);
  expect((await berth.fail('show_changes', { path: 'nowhere' })).code).toBe('E_NOT_FOUND');
  expect((await berth.call('list_checkpoints')).data.checkpoints[0]).toMatchObject({ id, label: 'tidy', files: 4 });
});

needs('git')('git applies the diff, and gets the same files', async () => {
  berth.write({
    crlf: 'a\r\nb\r\n',
    bom: '\ufeffa\n',
    open: 'no newline',
    'sp ace/é': '1\n',
    emptied: 'x\n',
    gone: 'x',
  });
  const id = await checkpoint(berth);
  berth.write({ crlf: 'a\r\nc\r\n', bom: '\ufeffb\n', open: 'still none', 'sp ace/é': '2\n', emptied: '' });
  berth.write({ 'new\nline': '\n', blank: '' });
  await berth.sh('rm gone; ln -s open link');
  const wanted = treeOf(berth.files);
  const { diff } = (await berth.call('show_changes')).data;
  await berth.call('restore_checkpoint', { id });
  execFileSync('git', ['apply'], { cwd: berth.files, input: diff, stdio: 'pipe' });
  expect(treeOf(berth.files)).toEqual(wanted);
});

needs('git')("a repository's records are one line, but its hooks and configuration are shown", async () => {
  await berth.sh('git init -q');
  await checkpoint(berth);
  await berth.sh(`echo a > a; git add a; git config user.name T; git -c user.email=t@example.com commit -qm a
    echo evil > .git/hooks/pre-push`);
  const paths = async (path?: string) =>
    (await berth.call('show_changes', { path })).data.files.map((file: any) => file.path);
  expect(await paths()).toEqual(['.git', '.git/config', '.git/hooks/pre-push', 'a']);
  expect(await paths('.git')).toContain('.git/index');
});

test('a tool result is cut to size and says so, while the API gives a 10,000-line diff whole', async () => {
  berth.write({ 'big.txt': lines(10_000, (index) => `"line" ${index}`), 'sparse.txt': lines(10_000, String) });
  const from = await checkpoint(berth);
  berth.write({ 'big.txt': lines(10_000, (index) => `"other" ${index}`) });
  berth.write({ 'sparse.txt': lines(10_000, (index) => (index % 1000 ? String(index) : 'changed')) });
  writeMany(`${berth.files}/many`, 700);
  const { text, data } = await berth.call('show_changes');
  expect(data).toMatchObject({ total: 702, truncated: true });
  expect(Math.max(text.length, JSON.stringify(data).length)).toBeLessThanOrEqual(30_000);
  expect(text).toMatch(/\[Truncated\. "path"/);

  const to = await checkpoint(berth);
  await berth.sh(WIPE);
  const big = await changes({ from, to, path: 'big.txt', diff: 'true' });
  expect([big.diffTruncated, big.diff.match(/^[-+]"/gm).length]).toEqual([false, 20_000]);
  expect((await changes({ from, to, path: 'sparse.txt', diff: 'true' })).diff.match(/^@@/gm)).toHaveLength(10);
  expect(await changes({ from: to, to: from, offset: '701' })).toMatchObject({
    total: 702,
    files: [{ path: 'sparse.txt', status: 'modified' }],
    diff: '',
  });
});

test('the command line takes, lists, compares, restores and deletes, with or without a server', async () => {
  berth.write({ note: 'first\n', other: 'first\n' });
  const { id } = JSON.parse((await berth.cli('checkpoint', 'create', 'by hand', '--json')).stdout);
  berth.write({ note: 'second \x1b[2J\n', other: 'second\n' });
  expect((await berth.cli('checkpoint')).stdout).toMatch(new RegExp(`${id} .* manual +owner .* by hand`));
  const shown = (await berth.cli('checkpoint', 'changes')).stdout;
  expect(shown).toContain('-first\n+second \n');

  await berth.stop();
  expect((await berth.cli('checkpoint', 'restore', 'by hand', 'note')).stdout).toContain('1 file written');
  await berth.start();
  expect([berth.read('note'), berth.read('other')]).toEqual(['first\n', 'second\n']);
  expect((await berth.cli('checkpoint', 'delete', id)).exitCode).toBe(0);
  expect(await berth.cli('checkpoint', 'restore', id)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/no checkpoint/),
  });
});

test('a viewer reviews but cannot restore, and a member cannot delete history that is not theirs', async () => {
  const id = await checkpoint(berth);
  const [viewer, member] = [await addPerson(berth, 'vera', 'viewer'), await addPerson(berth, 'max')];
  const base = '/api/workspaces/default';
  expect((await viewer.api('GET', '/api/workspaces/:workspace/changes', { workspace: 'default' })).total).toBe(0);
  expect((await viewer.fetch('POST', `${base}/checkpoints/${id}/restore`, {})).status).toBe(403);
  expect((await viewer.agent.attempt('restore_checkpoint', { id })).isError).toBe(true);
  expect((await member.fetch('DELETE', `${base}/checkpoints/${id}`)).status).toBe(403);
  const { undoId } = await member.api('POST', '/api/workspaces/:workspace/checkpoints/:id/restore', {
    workspace: 'default',
    id,
  });
  expect((await checkpoints(berth))[0]).toMatchObject({ id: undoId, kind: 'undo', author: 'max' });
});
