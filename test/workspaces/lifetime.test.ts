import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { deletedOnes, folderOf, isSandboxRunning, QUICK_POLL, statusOf, view } from './support.ts';

const berth = useBerth({ env: { ...QUICK_POLL, BERTH_QUOTA_WORKSPACES: '50' } }, (berth) => {
  mkdirSync(join(berth.dir, 'project'));
  writeFileSync(join(berth.dir, 'project/keep.txt'), 'kept');
  berth.configure({
    workspaces: { mounted: { dir: join(berth.dir, 'project') } },
    templates: { sleepy: { idle_minutes: 0.005 }, small: { limits: { disk_mb: 2 } } },
  });
});

async function create(name: string, args: object = {}) {
  await berth.call('create_workspace', { name, ...args });
  return (await view(berth, name)).id as string;
}

describe('idleness', () => {
  test('an idle workspace stops, and wakes on the next call with its files', async () => {
    const id = await create('nap', { template: 'sleepy' });
    await berth.sh('echo kept > a.txt', { workspace: 'nap' });
    await expect.poll(() => statusOf(berth, 'nap')).toBe('stopped');
    expect(isSandboxRunning(berth, id)).toBe(false);
    expect(await berth.sh('cat a.txt', { workspace: 'nap' })).toBe('kept\n');
  });

  test('a process keeps it awake, also one that a finished command left behind', async () => {
    const id = await create('busy', { template: 'sleepy' });
    await berth.sh('(until [ -e done ]; do sleep 0.1; done) &', { workspace: 'busy' });
    await create('later', { template: 'sleepy' });
    await expect.poll(() => statusOf(berth, 'later')).toBe('stopped');
    expect(await statusOf(berth, 'busy')).toBe('running');
    writeFileSync(join(folderOf(berth, id), 'files/done'), '');
    await expect.poll(() => statusOf(berth, 'busy')).toBe('stopped');
  });

  test('a live preview keeps it awake, even with its server gone', async () => {
    await create('shown', { template: 'sleepy' });
    const workspace = 'shown';
    const command = `node -e "require('http').createServer((_, r) => r.end()).listen(3000)"`;
    const { data } = await berth.call('start_background_process', { workspace, command, wait_for_port: 3000 });
    await berth.call('share_preview', { workspace, port: 3000, confirm_public: true });
    await berth.call('stop_background_process', { workspace, id: data.id });
    await create('unshown', { template: 'sleepy' });
    await expect.poll(() => statusOf(berth, 'unshown')).toBe('stopped');
    expect(await statusOf(berth, 'shown')).toBe('running');
    await berth.call('stop_preview', { workspace });
    await expect.poll(() => statusOf(berth, 'shown')).toBe('stopped');
  });

  test('the API reports memory, processor time and disk, and stops a workspace', async () => {
    await create('watched');
    const command =
      'head -c 3M /dev/urandom > blob; node -e "b = Buffer.alloc(150e6, 1); console.log(1); setInterval(() => b, 1e3)"';
    const { data } = await berth.call('start_background_process', { workspace: 'watched', command, wait_for: '1' });
    await expect
      .poll(() => view(berth, 'watched'))
      .toSatisfy(
        (now) => now.memoryBytes > 150e6 && now.diskBytes > 3e6 && now.cpuSeconds > 0 && now.cpuPercent !== null,
      );
    expect(await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'watched' })).toMatchObject({
      status: 'stopped',
    });
    const after = await berth.call('read_process_output', { workspace: 'watched', id: data.id });
    expect(after.data.status).toBe('interrupted');
  });
});

describe('deletion and expiry', () => {
  test('deleting ends its processes, and a person recovers its files and home', async () => {
    const id = await create('oops');
    await berth.sh('echo a > a.txt; echo b > ~/b.txt; sleep 600 &', { workspace: 'oops' });
    const { data } = await berth.call('delete_workspace', { name: 'oops' });
    expect(Math.round((Date.parse(data.recoverableUntil) - Date.now()) / 86_400_000)).toBe(7);
    expect(isSandboxRunning(berth, id)).toBe(false);
    expect((await berth.fail('list_files', { workspace: 'oops' })).message).toMatch(/was deleted.*recover oops/);

    await create('oops');
    expect(await berth.sh('ls -A', { workspace: 'oops' })).toBe('');
    await expect(
      berth.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: 'oops' }),
    ).rejects.toThrow('is taken');
    await berth.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: id, name: 'oops-1' });
    expect(await berth.sh('cat a.txt ~/b.txt', { workspace: 'oops-1' })).toBe('a\nb\n');
  });

  test('a workspace expires at its time, and can be recovered', async () => {
    const id = await create('brief', { ttl_minutes: 0.01 });
    await expect.poll(() => deletedOnes(berth)).toContainEqual(expect.objectContaining({ id, status: 'expired' }));
    await expect.poll(() => isSandboxRunning(berth, id)).toBe(false);
    expect((await berth.fail('list_files', { workspace: 'brief' })).message).toContain('has expired');
    await berth.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: 'brief' });
    await berth.call('list_files', { workspace: 'brief' });
  });

  test('extending adds to the expiry, up to the limit', async () => {
    await create('longer', { ttl_minutes: 60 });
    const before = Date.parse((await view(berth, 'longer')).expiresAt);
    const { expiresAt } = await berth.api('POST', '/api/workspaces/:workspace/extend', {
      workspace: 'longer',
      minutes: 30,
    });
    expect(Date.parse(expiresAt) - before).toBe(30 * 60_000);
    await expect(
      berth.api('POST', '/api/workspaces/:workspace/extend', { workspace: 'longer', minutes: 43_200 }),
    ).rejects.toThrow('at most');
  });

  test('a named workspace is never deleted, and a purge follows no link out of its own folder', async () => {
    for (const name of ['mounted', 'default'])
      expect((await berth.fail('delete_workspace', { name })).message).toContain('named workspace');
    const id = await create('awkward');
    const command = `ln -s ${berth.dir}/project link; mkdir -p a/b; touch a/b/c; chmod 0 a/b a; chmod 500 ~ .`;
    await berth.sh(command, { workspace: 'awkward' });
    await berth.call('delete_workspace', { name: 'awkward' });
    await berth.api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: 'awkward' });
    expect(existsSync(folderOf(berth, id))).toBe(false);
    expect(readFileSync(join(berth.dir, 'project/keep.txt'), 'utf8')).toBe('kept');
  });

  test('files go once the time for recovery is over', async () => {
    const own = await ownBerth({ env: { ...QUICK_POLL, BERTH_RECOVERY_DAYS: '0.00001' } }).open();
    const { id } = await own.api('POST', '/api/workspaces', { name: 'gone' });
    await own.call('delete_workspace', { name: 'gone' });
    await expect.poll(() => own.auditEntries().map(({ event }) => event)).toContain('workspace.purged');
    expect(existsSync(folderOf(own, id))).toBe(false);
    expect(await deletedOnes(own)).toEqual([]);
  });
});

describe('the disk budget', () => {
  test('over it, file tools refuse to write until room is made', async () => {
    await create('full', { template: 'small' });
    const write = { workspace: 'full', path: 'a.txt', content: 'a' };
    await berth.sh('head -c 3M /dev/urandom > ~/blob', { workspace: 'full' });
    await expect.poll(async () => (await view(berth, 'full')).diskBytes).toBeGreaterThan(3 * 2 ** 20);
    expect((await berth.fail('write_text_file', write)).text).toMatch(
      /^E_NO_SPACE.*4 MB, over its disk budget of 2 MB/,
    );
    const command = await berth.call('run_terminal_command', { workspace: 'full', command: 'true' });
    expect(command.text).toContain('over its disk budget');
    const cleanUp = await berth.call('run_terminal_command', { workspace: 'full', command: 'rm ~/blob' });
    expect(cleanUp.text).not.toContain('over its disk budget');
    await berth.call('write_text_file', write);
  });

  test('a process that goes on filling it is stopped', async () => {
    await create('runaway', { template: 'small' });
    // It waits until its start has been answered, which the stop would otherwise cut off.
    const command =
      'until [ -e go ]; do sleep 0.05; done; for i in $(seq 300); do head -c 500K /dev/urandom >> log; sleep 0.1; done';
    await berth.call('start_background_process', { workspace: 'runaway', command });
    await berth.call('write_text_file', { workspace: 'runaway', path: 'go', content: '' });
    await expect
      .poll(() => berth.auditEntries())
      .toContainEqual(
        expect.objectContaining({ event: 'workspace.stopped', workspace: 'runaway', detail: 'disk budget' }),
      );
    expect(await statusOf(berth, 'runaway')).toBe('stopped');
  });
});
