import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth({ config: { workspaces: { default: { full_access: true } } } });

test("file tools reach the sandbox's other folders, and move between its file systems", async () => {
  const folder = (await berth.sh('mktemp -d')).trim();
  await berth.call('write_text_file', { path: `${folder}/a.txt`, content: 'outside\n' });
  const { data } = await berth.call('search_text', { path: folder, pattern: 'outside' });
  expect(data.matches).toEqual([{ file: `${folder}/a.txt`, line: 1, text: 'outside' }]);
  await berth.call('move_path', { from: folder, to: 'brought' });
  expect(berth.read('brought/a.txt')).toBe('outside\n');
  expect((await berth.fail('list_files', { path: folder })).code).toBe('E_NOT_FOUND');
});

test('a device never hangs a call', async () => {
  expect((await berth.fail('read_text_file', { path: '/dev/zero' })).code).toBe('E_NOT_A_FILE');
});

test('a file under /proc is read although it has no size', async () => {
  expect((await berth.call('read_text_file', { path: '/proc/meminfo' })).data.text).toContain('MemTotal');
});
