import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import type { Fields } from '../support/client.ts';
import type { Run } from '../support/run.ts';
import { withTarget } from '../support/target.ts';
import { assertNoSpace, FILLER, fill } from './expectations.ts';

/** A workspace whose files are on a disk of their own, which its agent fills and then clears. */
export async function fullWorkspace(run: Run, disk: string): Promise<void> {
  await withTarget(run, { env: { BERTH_WORKSPACE_DIR: disk } }, async (target) => {
    const client = await target.client();
    for (let round = 0; round < run.size(1, 10); round++) {
      const large = run.random.word().repeat(1000 + run.random.below(10_000));
      await client.call('write_text_file', { path: 'file', content: large });
      const { id } = await client.call('create_checkpoint');
      await client.call('write_text_file', { path: 'file', content: 'old\n' });
      const changes: [string, Fields][] = [
        ['write_text_file', { path: 'file', content: large }],
        ['write_text_file', { path: 'file', content: large, append: true }],
        ['write_text_file', { path: 'new/file', content: large }],
        ['edit_text_file', { path: 'file', edits: [{ old_string: 'old', new_string: large }] }],
        ['apply_patch', { patch: `*** Begin Patch\n*** Update File: file\n-old\n+${large}\n*** End Patch` }],
      ];
      await fill(client);

      for (const [tool, args] of changes)
        await run.check(`${tool} in a full workspace`, async () => assertNoSpace(await client.attempt(tool, args)));
      await run.check('A restore in a full workspace', async () => {
        const { data } = await client.attempt('restore_checkpoint', { id, paths: ['file'] });
        assert.match(JSON.stringify(data.problems ?? data.message), /disk is full/);
      });
      assert.equal(await client.sh('cat file'), 'old\n');
      assert.deepEqual(readdirSync(disk).sort(), ['file', FILLER]);
      await target.operator('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
      assert.equal((await client.searchText({ pattern: '^old$', glob: 'file' })).length, 1);

      await client.call('delete_path', { path: FILLER, permanent: true });
      for (const [tool, args] of changes.toReversed()) {
        await client.call('write_text_file', { path: 'file', content: 'old\n' });
        assert.equal((await client.attempt(tool, args)).code, 'ok');
      }
      await client.call('restore_checkpoint', { id });
      assert.equal(target.read('file'), large);
    }
    run.note(`A workspace's disk was filled and cleared ${run.size(1, 10)} times.`);
  });
}
