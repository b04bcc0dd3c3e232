import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../support/client.ts';
import { type ActorFactory, RESTORED_WORKSPACE } from './actor.ts';

const PATCHED = ['a', 'b', 'c', 'linked', 'd'].map((name) => `patched/${name}`);
const RESTORED_FILES = 60;

/** A daemon finishes a call whose link has gone. Writes to a file take turns, so this one waits for that. */
async function waitForWrites(client: Client, path: string): Promise<void> {
  await client.call('write_text_file', { path, content: '', append: true });
}

export const writes: ActorFactory = async ({ target, client, random }) => {
  const path = 'written/file';
  let acknowledged = 'first\n';
  let tried = acknowledged;
  await client.call('write_text_file', { path, content: acknowledged });
  return {
    async act(): Promise<void> {
      tried = `${random.word()}\n`.repeat(random.pick([1, 100, 30_000]));
      await client.call('write_text_file', { path, content: tried });
      acknowledged = tried;
    },
    async verify(): Promise<void> {
      await waitForWrites(client, path);
      const found = target.read(path);
      assert.ok(found === acknowledged || found === tried, `lost or torn: ${found.length} of ${tried.length} bytes`);
      assert.deepEqual(readdirSync(join(target.files, 'written')), ['file']);
      acknowledged = tried = found;
    },
  };
};

export const patches: ActorFactory = async ({ target, client }) => {
  let version = 0;
  // A file with a second link is written in place, not by a rename.
  await client.sh(`mkdir patched && echo 0 | tee ${PATCHED.join(' ')} && ln patched/linked twin`);
  return {
    async act(): Promise<void> {
      const updates = PATCHED.map((path) => `*** Update File: ${path}\n-${version}\n+${version + 1}\n`);
      await client.call('apply_patch', { patch: `*** Begin Patch\n${updates.join('')}*** End Patch` });
      version++;
    },
    async verify(): Promise<void> {
      await waitForWrites(client, PATCHED[0] as string);
      const found = [...new Set([...PATCHED, 'twin'].map((path) => target.read(path)))];
      assert.equal(found.length, 1, `half applied: ${JSON.stringify(found)}`);
      assert.match(found[0] as string, new RegExp(`^(${version}|${version + 1})\n$`));
      assert.equal(readdirSync(join(target.files, 'patched')).length, PATCHED.length, 'staged files were left');
      version = Number(found[0]);
    },
  };
};

export const restores: ActorFactory = async ({ target }) => {
  const client = await target.client(RESTORED_WORKSPACE);
  const folder = join(target.dataDir, 'workspaces', RESTORED_WORKSPACE, 'files');
  const names = Array.from({ length: RESTORED_FILES }, (_, index) => `${index + 1}`);
  const states: { id: string; text: string }[] = [];
  for (const word of ['before', 'after']) {
    await client.sh(`for name in ${names.join(' ')}; do yes ${word} | head -n 2000 > $name; done`);
    states.push({ id: (await client.call('create_checkpoint')).id, text: `${word}\n`.repeat(2000) });
  }
  const textsOnDisk = (): string[] => [...new Set(names.map((name) => readFileSync(join(folder, name), 'utf8')))];

  async function restore(): Promise<void> {
    const { id, text } = states[0] as (typeof states)[number];
    await client.call('restore_checkpoint', { id });
    assert.ok(`${textsOnDisk()}` === text, 'an acknowledged restore is incomplete');
    assert.deepEqual(readdirSync(folder).sort(), names.toSorted());
    states.reverse();
  }
  return {
    act: restore,
    async verify(): Promise<void> {
      const isWhole = (found: string): boolean => states.some(({ text }) => text === found);
      assert.ok(textsOnDisk().every(isWhole), 'a file is torn');
      await restore();
    },
  };
};
