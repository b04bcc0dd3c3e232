import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';

const berth = useBerth({ config: { workspaces: { second: {} } } });
const backup = join(berth.dir, 'saved');
const LISTING = String.raw`find . ~ -mindepth 1 \( -type f -printf '%p %m %s %n\n' -o -printf '%p %y %m %l\n' \) | sort; cksum bin`;
let listing: string;
let token: string;
let checkpoint: string;

beforeAll(async () => {
  await berth.sh(
    `mkdir -p empty 'a b/ü' && echo one > 'a b/ü/-x' && ln 'a b/ü/-x' twin && ln -s /nowhere dangling && mkfifo pipe
     head -c 3000000 /dev/urandom > bin && chmod 751 bin && truncate -s 4G holes && echo alias > ~/.own && chmod 555 'a b'`,
  );
  await berth.sh('echo other > file', { workspace: 'second' });
  listing = await berth.sh(LISTING);
  token = (await berth.api('POST', '/api/tokens', { name: 'kept' })).secret;
  checkpoint = (await berth.call('create_checkpoint', { workspace: 'second' })).data.id;
  mkdirSync(join(berth.dataDir, 'a-later-feature'));
  writeFileSync(join(berth.dataDir, 'a-later-feature/state'), 'kept');

  let isDone = false;
  const traffic = (async () => {
    for (let call = 0; !isDone; call++)
      await berth.call('write_text_file', { workspace: 'second', path: 'busy', content: 'x', request_id: `r${call}` });
  })();
  const made = await berth.cli('backup', backup).finally(() => {
    isDone = true;
  });
  await traffic;
  expect(made, made.stderr).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('workspaces/default/files') });
}, 120_000);

function copyOfBackup(target: { dir: string }) {
  const copy = join(target.dir, 'copy');
  cpSync(backup, copy, { recursive: true });
  return copy;
}

test('a backup made under load restores files, homes, checkpoints, tokens, key, audit log and configuration elsewhere', async () => {
  const other = ownBerth();
  expect(await other.cli('restore', backup)).toMatchObject({ exitCode: 0 });
  await other.start();
  const agent = await other.connect(token);
  expect(await agent.sh(LISTING)).toBe(listing);
  await agent.sh('rm file', { workspace: 'second' });
  await agent.call('restore_checkpoint', { workspace: 'second', id: checkpoint });
  expect(await agent.sh('cat file', { workspace: 'second' })).toBe('other\n');
  for (const file of ['secret.key', 'a-later-feature/state'])
    expect(readFileSync(join(other.dataDir, file))).toEqual(readFileSync(join(berth.dataDir, file)));
  expect(other.auditEntries().slice(0, 5)).toEqual(berth.auditEntries().slice(0, 5));
  expect(await other.cli('audit', 'verify')).toMatchObject({ exitCode: 0 });
});

test('a backup is private, small for a sparse file, and opens with plain tar', () => {
  const archive = join(backup, 'data/workspaces/default/files.tar.gz');
  expect(statSync(backup).mode & 0o777).toBe(0o700);
  expect(statSync(archive).size).toBeLessThan(4_000_000);
  expect(execFileSync('tar', ['-xzOf', archive, './twin', './a b/ü/-x'], { encoding: 'utf8' })).toBe('one\n');
});

test('restore refuses a running server, then present data, and with --force keeps that data aside', async () => {
  const other = await ownBerth().open();
  other.write({ 'newer.txt': 'precious' });
  await other.call('start_background_process', { command: 'sleep 300' });
  expect((await other.cli('restore', backup, '--force')).stderr).toContain('Berth is running');
  await other.stop();
  expect(await other.cli('restore', backup)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--force') });
  expect(other.read('newer.txt')).toBe('precious');

  const { replaced } = JSON.parse((await other.cli('restore', backup, '--force', '--json')).stdout);
  expect(readFileSync(join(replaced, 'workspaces/default/files/newer.txt'), 'utf8')).toBe('precious');
  await other.open();
  expect(await other.sh(LISTING)).toBe(listing);
});

/** Puts a part with a correct checksum into a backup. */
function putPart(copy: string, path: string, isFolder: boolean, content: string) {
  writeFileSync(join(copy, 'data', isFolder ? `${path}.tar.gz` : path), content);
  const manifest = JSON.parse(readFileSync(join(copy, 'manifest.json'), 'utf8'));
  const sha256 = createHash('sha256').update(content).digest('hex');
  const others = manifest.parts.filter((part: any) => part.path !== path);
  manifest.parts = [...others, { area: 'data', path, isFolder, bytes: content.length, sha256 }];
  writeFileSync(join(copy, 'manifest.json'), JSON.stringify(manifest));
}

test.each(['workspaces/second/files', 'audit'])('a restore that fails on %s leaves the present data', async (path) => {
  const other = ownBerth();
  other.write({ 'newer.txt': 'precious' });
  const copy = copyOfBackup(other);
  putPart(copy, path, true, 'not an archive');
  const entries = () => readdirSync(other.dataDir).filter((name) => name !== 'lock');
  const before = entries();
  expect(await other.cli('restore', copy, '--force')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`${path} could not be unpacked: incorrect header check`),
  });
  expect([entries(), other.read('newer.txt')]).toEqual([before, 'precious']);
});

test('a stray file in a backup is named, and a purge also removes what --force kept', async () => {
  const other = ownBerth();
  const copy = copyOfBackup(other);
  putPart(copy, 'workspaces/second/.DS_Store', false, 'x');
  expect((await other.cli('restore', copy)).stdout).toContain('.DS_Store is no part of a workspace');
  expect((await other.cli('restore', copy, '--force')).stdout).toContain('What the data folder held is in');
  expect(await other.cli('uninstall', '--purge', '--yes')).toMatchObject({ exitCode: 0 });
  expect(readdirSync(other.dataDir)).toEqual([]);
});

test('a backup does not go into a workspace that is linked to another disk', async () => {
  const other = ownBerth();
  await other.cli('restore', backup);
  const [workspaces, disk] = [join(other.dataDir, 'workspaces'), join(other.dir, 'disk')];
  renameSync(workspaces, disk);
  symlinkSync(disk, workspaces);
  const { stderr } = await other.cli('backup', join(disk, 'second/files/here'));
  expect(stderr).toContain('cannot go inside workspaces/second/files');
});

test.each([
  ['is damaged', (file: string) => appendFileSync(file, 'x')],
  ['is missing', (file: string) => rmSync(file)],
])('a backup of which a part %s changes nothing', async (words, harm) => {
  const other = ownBerth();
  const copy = copyOfBackup(other);
  harm(join(copy, 'data/workspaces/second/files.tar.gz'));
  for (const flags of [['--check'], []])
    expect(await other.cli('restore', copy, ...flags)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`second/files.tar.gz ${words}`),
    });
  expect(existsSync(join(other.dataDir, 'berth.db'))).toBe(false);
});

test.each([
  ['a newer Berth', (manifest: any) => Object.assign(manifest, { schema: 9999 })],
  [
    'no manifest.json that this version can read',
    (manifest: any) => Object.assign(manifest.parts[0], { path: '../x' }),
  ],
])('restore refuses a manifest with "%s"', async (words, change) => {
  const other = ownBerth();
  const file = join(copyOfBackup(other), 'manifest.json');
  const manifest = JSON.parse(readFileSync(file, 'utf8'));
  change(manifest);
  writeFileSync(file, JSON.stringify(manifest));
  expect(await other.cli('restore', 'copy')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(words) });
});

test('a backup never replaces a folder, nor goes where an agent could read it', async () => {
  expect((await berth.cli('backup', backup)).stderr).toContain('exists');
  expect((await berth.cli('backup', join(berth.files, 'here'))).stderr).toContain('cannot go inside');
  expect((await ownBerth().cli('backup')).stderr).toContain('holds no Berth data');
});

test("an operator's own folder is copied, and never written by restore; an unreadable file is named", async () => {
  const other = ownBerth();
  const project = join(other.dir, 'project');
  mkdirSync(project);
  other.env.BERTH_WORKSPACE_DIR = project;
  await other.open();
  await other.sh('echo old > file && touch locked && chmod 0 locked');
  await other.stop();
  const made = await other.cli('backup', '--json');
  const { folder, missed } = JSON.parse(made.stdout);
  const isSandboxed = !other.output.includes('NOT SANDBOXED');
  if (isSandboxed || process.getuid?.() !== 0)
    expect([made.exitCode, missed]).toEqual([1, ['workspaces/default/files/locked']]);
  expect(readdirSync(join(other.dir, 'backups'))).toHaveLength(1);

  writeFileSync(join(project, 'file'), 'new');
  const { stdout } = await other.cli('restore', folder, '--force');
  const copy = /Its copy is (\S+)\./.exec(stdout)![1]!;
  expect(readFileSync(join(project, 'file'), 'utf8')).toBe('new');
  expect(execFileSync('tar', ['-xzOf', copy, './file'], { encoding: 'utf8' })).toBe('old\n');
});
