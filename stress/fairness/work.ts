import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { drained, filled, HEAVY, type Load, MB, type Scene, severalAtOnce } from './load.ts';

/** The policy holds a write to this path for approval. */
export const GUARDED = 'guarded.txt';

const ROUTES = `/api/workspaces/${HEAVY}`;

/** Small requests that cause much work or a large reply. Each sets up what it needs, so that it can run alone. */
export function heaviestWork({ client, everywhere, person, sized }: Scene): Load[] {
  const read = async (path: string): Promise<void> => assert.equal(await drained(person.fetch('GET', path)), 200, path);
  const dots = (bytes: number): string => `yes 'Downloading… abcd…' | head -c ${sized(bytes)}`;

  async function approval(content: string): Promise<void> {
    const writing = client.attempt('write_text_file', { path: GUARDED, content });
    let id: string | undefined;
    for (; !id; await setTimeout(100)) id = (await person.api('GET', '/api/approvals')).approvals[0]?.id;
    await severalAtOnce((index) => read(`${index % 2 ? '' : '/api'}/approvals/${id}`));
    await person.api('POST', '/api/approvals/:id', { id, decision: 'once' });
    assert.equal((await writing).code, 'ok');
  }

  async function diffs(before: string, after: string): Promise<void> {
    const write = (text: string): Promise<string> =>
      client.sh(`mkdir -p diff; for n in 1 2 3; do ${text} | head -c ${sized(4_000_000)} > diff/$n; done`);
    await write(before);
    const { id } = await client.call('create_checkpoint');
    await write(after);
    await severalAtOnce((index) =>
      index % 2 ? read(`${ROUTES}/changes?diff=true&from=${id}`) : client.call('show_changes', { since: id }),
    );
  }

  return Object.entries({
    'the approval of the largest write': () => approval(filled('line\n', sized(31 * MB))),
    'the approval of the largest comparison': async () => {
      await client.sh(`seq 1 2 9999999 | head -c ${sized(MB)} > ${GUARDED}`);
      await approval(filled('2\n', sized(1.4 * MB)));
    },
    'four diffs of files with no line in common': () => diffs('seq 1 2 9999999', 'seq 2 2 9999999'),
    'four diffs full of ellipses and secrets': () => diffs('yes old', 'yes "abcd…$SECRET_0"'),
    'the most output, read whole': async () => {
      const { id } = await client.call('run_terminal_command', { command: dots(100 * MB) });
      await severalAtOnce(() => client.call('read_process_output', { id, max_bytes: MB }));
    },
    'a flooded terminal': () =>
      client.call('start_background_process', {
        command: dots(10 * MB),
        tty: true,
        wait_for: 'never',
        wait_ms: 20_000,
      }),
    'a checkpoint, restore and fork of large files': async () => {
      await client.sh(`head -c ${sized(90 * MB)} /dev/urandom | base64 | head -c ${sized(90 * MB)} > large.txt`);
      const { id } = await client.call('create_checkpoint');
      await client.sh('rm large.txt');
      await client.call('restore_checkpoint', { id });
      await everywhere.call('create_workspace', { name: 'fork', from_checkpoint: id, from_workspace: HEAVY });
      await everywhere.call('delete_workspace', { name: 'fork' });
      await client.sh('rm large.txt');
    },
    'many files, listed, searched and compared': async () => {
      const { id } = await client.call('create_checkpoint');
      await client.sh(`mkdir many; cd many; seq ${sized(20_000)} | split -l 1 -a 5`);
      await Promise.all([
        client.call('list_files', { depth: 5 }),
        client.call('glob_files', { pattern: '**/*' }),
        client.call('search_text', { pattern: '.', context_lines: 50 }),
        read(`${ROUTES}/changes?diff=true&limit=5000&from=${id}`),
      ]);
      await client.sh('rm -rf many');
    },
    'downloads, uploads and reads of a large file': async () => {
      await client.sh(`${dots(100 * MB)} > sent.txt`);
      const download = await client.call('share_file', { path: 'sent.txt' });
      const upload = await client.call('request_upload', { path: 'received.txt' });
      const statuses = await Promise.all([
        drained(fetch(download.url)),
        drained(fetch(upload.url, { method: 'PUT', body: Buffer.alloc(sized(100 * MB)) })),
      ]);
      assert.ok(statuses.every((status) => status < 300));
      await severalAtOnce(() => client.attempt('read_bytes', { path: 'sent.txt', length: MB }));
      await client.sh('rm sent.txt received.txt');
    },
    'a full activity feed of what looks like credentials': async () => {
      const content = filled('curl ', 4000);
      for (let count = 0; count < sized(200); count++) await client.call('write_text_file', { path: 'a', content });
      await severalAtOnce(() => read(`${ROUTES}/activity`));
    },
    'the most texts in one call': () => {
      const edits = Array.from({ length: 1000 }, () => ({
        old_string: filled('abcd…', sized(15_000)),
        new_string: '',
      }));
      const nested = Object.fromEntries(
        Array.from({ length: 20 }, (_, key) => [key, Array(20).fill(filled('abcd…', sized(70_000)))]),
      );
      return client.attempt('edit_text_file', { path: 'a', edits }).then(() => client.attempt('list_files', nested));
    },
  });
}
