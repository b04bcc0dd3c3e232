import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FileWriter } from '../../sandbox-image/daemon/files/writing/writer.ts';
import { WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';
import { needs } from '../support/programs.ts';

const scratch = mkdtempSync(join(tmpdir(), 'berth-faults-'));
const driver = join(scratch, 'driver.mjs');
beforeAll(async () => {
  const entryPoints = [join(import.meta.dirname, 'fault-driver.ts')];
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  await build({ entryPoints, outfile: driver, bundle: true, platform: 'node', format: 'esm', banner });
});
afterAll(() => rmSync(scratch, { recursive: true }));

const folders = () => ({ files: mkdtempSync(join(scratch, 'files-')), stateDir: mkdtempSync(join(scratch, 'state-')) });
const drive = (job, wrapper: string[] = []) => {
  const [program, ...args] = [...wrapper, process.execPath, driver];
  return spawnSync(program, args, { input: JSON.stringify(job), encoding: 'utf8' });
};
const restart = ({ files, stateDir }) => {
  new FileWriter(new WorkspacePaths(files), stateDir);
  return Object.fromEntries(readdirSync(files).map((name) => [name, readFileSync(join(files, name), 'utf8')]));
};
const patch = (body) => ['files.patch', { patch: `*** Begin Patch\n${body}\n*** End Patch` }];
const write = (path, content, append = false) => ['files.write', { path, content, append }];

const start = { setUp: { plain: 'old\n', linked: 'old\n', doomed: 'old\n' }, links: { twin: 'linked' } };
const before = { ...start.setUp, twin: 'old\n' };
const change = (name, text = 'newer') => `*** Update File: ${name}\n-old\n+${text}`;

test.each([
  ['a write', write('plain', 'newer\n'), { ...before, plain: 'newer\n' }],
  ['an append', write('plain', 'more\n', true), { ...before, plain: 'old\nmore\n' }],
  [
    'a patch that includes a hard link',
    patch(`${change('plain')}\n*** Add File: added\n+a\n*** Delete File: doomed\n${change('linked')}`),
    { plain: 'newer\n', linked: 'newer\n', twin: 'newer\n', added: 'a\n' },
  ],
])('a daemon killed at any step of %s leaves the old files', { timeout: 120_000 }, (_name, call, after) => {
  for (let dieAt = 1; ; dieAt++) {
    const place = folders();
    const { signal } = drive({ ...place, ...start, calls: [call], dieAt });
    expect(restart(place)).toEqual(signal ? before : after);
    expect(readdirSync(join(place.stateDir, 'changes'))).toEqual([]);
    if (!signal) return expect(dieAt).toBeGreaterThan(1);
  }
});

test('taking back a half-made change spares a file that someone has written since', () => {
  const place = folders();
  drive({ ...place, ...start, calls: [patch(`${change('plain')}\n${change('doomed')}`)], dieAt: 4 });
  expect(readFileSync(join(place.files, 'plain'), 'utf8')).toBe('newer\n');
  writeFileSync(join(place.files, 'plain'), 'later work');
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(place.files, 'plain'), later, later);
  expect(restart(place)).toEqual({ ...before, plain: 'later work' });
});

test('taking back an append spares what another program has logged since', () => {
  const place = folders();
  drive({ ...place, ...start, calls: [write('plain', 'more\n', true)], dieAt: 2 });
  writeFileSync(join(place.files, 'plain'), '\nlogged\n', { flag: 'a' });
  expect(restart(place).plain).toBe('old\nm\nlogged\n');
});

needs('bwrap')('a full disk leaves the old content', () => {
  const place = folders();
  const large = 'x'.repeat(200_000);
  const calls = [
    write('plain', large),
    write('linked', large),
    write('plain', large, true),
    write('new/file', large),
    ['files.edit', { path: 'plain', edits: [{ oldString: 'old', newString: large, occurrences: 1 }] }],
    patch(`${change('plain')}\n*** Delete File: doomed\n${change('linked', large)}`),
  ];
  const tinyDisk = ['bwrap', '--unshare-user', '--dev-bind', '/', '/', '--size', '65536', '--tmpfs', place.files];
  const { stdout, stderr } = drive({ ...place, ...start, calls }, tinyDisk);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({ codes: calls.map(() => 'E_NO_SPACE'), contents: before });
});
