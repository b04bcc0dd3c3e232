import { expect } from 'vitest';
import { button, sees, useConsole } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { checkpoint } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false' } });
const web = useConsole(berth);

needs('chromium')('the restore dialog names programs that hold files, and stops them afterwards or first', async () => {
  berth.write({ 'app.db': 'old\n' });
  await checkpoint(berth, 'Known good');
  const command = 'exec 3>> app.db; echo new >&3; echo ready; exec sleep 600';
  const hold = async () => (await berth.call('start_background_process', { command, wait_for: 'ready' })).data.id;
  const statusOf = async (id: string) => (await berth.call('read_process_output', { id })).data.status;
  const page = await web.open(await addPerson(berth, 'ada'), '/workspaces/default/changes');

  const first = await hold();
  await button(page, 'Restore all').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Restore', exact: true }).click();
  await sees(page, 'Programs still use the old files');
  await page.getByText(/^sleep \(pid \d+\): app\.db$/).waitFor();
  expect(await statusOf(first)).toBe('running');
  await button(page, 'Stop them and restore again').click();
  await sees(page, 'These programs were stopped first');
  expect(await statusOf(first)).toBe('exited');

  await page.reload();
  const second = await hold();
  await button(page, 'Restore all').click();
  await page.getByLabel('First stop programs that have these files open').check();
  await page.getByRole('dialog').getByRole('button', { name: 'Restore', exact: true }).click();
  await sees(page, 'These programs were stopped first');
  expect([await statusOf(second), berth.read('app.db')]).toEqual(['exited', 'old\n']);
});
