import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Client, Fields } from '../support/client.ts';
import type { Run } from '../support/run.ts';
import { type Target, withTarget } from '../support/target.ts';
import { assertNoSpace, DISK_ERRORS, fill } from './expectations.ts';

/** The audit log's last block still takes a few entries. */
const MOST_CALLS_BEFORE_REFUSAL = 100;

/** The disk under the data folder, filled from a disposable workspace and cleared by the operator. */
export async function fullDataFolder(run: Run): Promise<void> {
  const options = { config: { workspaces: { asleep: {} } }, expectedErrors: DISK_ERRORS };
  await withTarget(run, options, async (target) => {
    const client = await target.client();
    const rounds = run.size(2, 10);
    for (let round = 0; round < rounds && run.faults.length === 0; round++) {
      const content = run.random.word();
      for (const workspace of ['default', 'asleep'])
        await client.call('write_text_file', { path: 'file', content, workspace });
      const { id } = await client.call('create_checkpoint');
      await berth(target, 'workspace', 'stop', 'asleep');
      await target.newToken('leaked');
      await client.call('create_workspace', { name: 'hog' });
      await fill(await target.client('hog'));

      await callUntilRefused(target, client, content);
      await checkWhileFull(run, target, client, content);
      if (round % 2 === 1) {
        await target.restart('SIGKILL');
        assert.equal((await client.call('read_text_file', { path: 'file' })).text, content);
      }
      await berth(target, 'token', 'revoke', 'leaked');
      await berth(target, 'workspace', 'delete', 'hog');
      await berth(target, 'workspace', 'purge', 'hog');

      assert.equal(await client.sh('cat file', { workspace: 'asleep' }), content);
      await client.call('write_text_file', { path: 'file', content: 'changed', request_id: content });
      await client.call('restore_checkpoint', { id });
      assert.equal(target.read('file'), content);
    }
    assert.match(await berth(target, 'audit', 'verify'), /intact.*entries could not be written/s);
    run.note(
      `The data folder's disk was filled and cleared ${rounds} times, with a restart while full in every other.`,
    );
  });
}

async function berth(target: Target, ...args: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await target.cli(...args);
  assert.equal(exitCode, 0, `berth ${args.join(' ')}: ${stderr}`);
  return stdout;
}

/** An empty file takes no room, so only the audit log stands in its way. */
async function callUntilRefused(target: Target, client: Client, word: string): Promise<void> {
  for (let calls = 0; calls < MOST_CALLS_BEFORE_REFUSAL; calls++) {
    const name = `${word}-${calls}`;
    const reply = await client.attempt('run_terminal_command', { command: `touch ${name}` });
    assert.equal(existsSync(join(target.files, name)), reply.code === 'ok', 'a refused call ran');
    if (reply.code !== 'ok') return assertNoSpace(reply);
  }
  assert.fail('Calls went on running with no room to record them');
}

async function checkWhileFull(run: Run, target: Target, client: Client, content: string): Promise<void> {
  const refused: [string, Fields][] = [
    ['write_text_file', { path: 'file', content: 'changed' }],
    ['write_text_file', { path: 'file', content: 'changed', request_id: content }],
    ['delete_path', { path: 'file', permanent: true }],
    ['create_checkpoint', {}],
    ['create_workspace', { name: 'another' }],
  ];
  for (const [tool, args] of refused)
    await run.check(`${tool} with a full data folder`, async () => assertNoSpace(await client.attempt(tool, args)));

  // These may find the room that they need, or say that there is none.
  const reading: [string, Fields][] = [
    ['read_text_file', { path: 'file', workspace: 'asleep' }],
    ['list_checkpoints', {}],
    ['list_checkpoints', { workspace: 'asleep' }],
    ['show_changes', {}],
    ['workspace_info', {}],
  ];
  for (const [tool, args] of reading) {
    await run.check(`${tool} with a full data folder`, async () => {
      const reply = await client.attempt(tool, args);
      if (reply.code !== 'ok') assertNoSpace(reply);
    });
  }
  assert.equal((await client.call('read_text_file', { path: 'file' })).text, content);
  assert.match(await berth(target, 'workspace', 'list'), /hog/);
}
