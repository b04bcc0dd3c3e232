import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoints } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '0.1' } });
const newestLabel = async () => (await berth.call('list_checkpoints')).data.checkpoints[0]?.label;

test('labels name the command or the paths', async () => {
  await berth.sh('echo one > a.txt');
  await expect.poll(newestLabel).toBe('After running echo one > a.txt');
  expect((await checkpoints(berth))[1].label).toBe('Before running echo one > a.txt');
  await berth.call('move_path', { from: 'a.txt', to: 'b.txt' });
  await expect.poll(newestLabel).toBe('After move_path a.txt, b.txt');
  await berth.sh('\ncat > c.txt <<END\ncontent\nEND');
  await expect.poll(newestLabel).toBe('After running cat > c.txt <<END…');
});

test('a label holds no stored secret, even across its cut, no credential and nothing typed', async () => {
  const value = 'zq8-stored-value-0123456789';
  await berth.api('PUT', '/api/secrets/:name', { name: 'DEPLOY', value, workspaces: ['default'] });
  await berth.sh(`touch d; : password=hunter22 ${'x'.repeat(55)} ${value} and more`);
  await expect.poll(newestLabel).toMatch(/^After running touch d; : password=\[redacted\] x+ .*…$/);

  const { id } = (await berth.call('start_background_process', { command: 'head -n 1 > typed' })).data;
  await expect.poll(newestLabel).toBe('After running head -n 1 > typed');
  await berth.call('write_process_input', { id, text: 'my passphrase\n' });
  await expect.poll(newestLabel).toBe('After write_process_input');
  expect(JSON.stringify(await checkpoints(berth))).not.toMatch(/zq8|hunter22|passphrase/);
});
