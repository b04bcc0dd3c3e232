import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, dialog, link, row, sees, submit, useConsole } from './support.ts';

const berth = useBerth({ config: { workspaces: { closed: { members: [] } } } });
const web = useConsole(berth);
const inChromium = needs('chromium');
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const callsIn = async (workspace: string) =>
  (await berth.api('GET', '/api/workspaces/:workspace/activity', { workspace })).calls;
const shows = (page: Page, text: string, name: string) =>
  row(page, text).getByRole('img', { name, exact: true }).waitFor();

inChromium('a command that timed out, aborted or failed after its wait is shown as failed', async () => {
  await berth.call('run_terminal_command', { command: 'sleep 600', timeout_ms: 50 });
  await berth.call('run_terminal_command', { command: 'kill -ABRT $$' });
  for (const code of [0, 3]) {
    const command = `until [ -e go ]; do sleep 0.1; done; (exit ${code})`;
    await berth.call('run_terminal_command', { command, wait_ms: 0 });
  }
  await berth.call('start_background_process', { command: 'sleep 601', wait_ms: 0 });
  const page = await web.open(ada, '/workspaces/default');
  await shows(page, 'sleep 600 · timed out', 'Failed');
  await shows(page, 'crashed, SIGABRT', 'Failed');
  await shows(page, '(exit 3)', 'Still running');
  berth.write({ go: '' });
  await shows(page, '(exit 3) · exit 3', 'Failed');
  await shows(page, '(exit 0)', 'Done');

  const workspace = 'default';
  await ada.api('POST', '/api/workspaces/:workspace/stop', { workspace });
  await shows(page, 'sleep 601', 'Stopped');
  expect((await ada.api('GET', '/api/workspaces/:workspace', { workspace })).status).toBe('stopped');
});

test('code is shown as it was written, and an edit of a key says that its sides differ', async () => {
  const [before, after] = ['const token = await getToken(user)', 'const token = cached getToken(user)'];
  const edits = [
    { old_string: before, new_string: after },
    { old_string: 'API_KEY=first-value', new_string: 'API_KEY=second-value' },
  ];
  berth.write({ 'a.js': edits.map((edit) => `${edit.old_string}\n`).join('') });
  await berth.call('edit_text_file', { path: 'a.js', edits });
  const command = `echo '${before}'`;
  await berth.call('start_background_process', { command });
  const [edit, echo] = (await callsIn('default')).slice(-2);
  const masked = { old_string: 'API_KEY=[redacted]', new_string: 'API_KEY=[redacted]' };
  expect(edit?.input.edits).toEqual([edits[0], { ...masked, note: expect.stringContaining('differ') }]);
  expect(edit?.result).toContain(`-${before}`);
  expect(echo).toMatchObject({ summary: command, input: { command } });
  const { processes } = await ada.api('GET', '/api/workspaces/:workspace/processes', { workspace: 'default' });
  expect(processes.at(-1)?.command).toBe(command);
});

inChromium('a refused call has a row, but never in a workspace that its member does not see', async () => {
  const { agent } = await ada.connect({ readOnly: true }, 'reader');
  await agent.fail('write_text_file', { path: 'forbidden.txt', content: 'x' });
  await ada.agent.fail('edit_text_file', { path: 'malformed.txt', edits: [null, 7] });
  await ada.agent.fail('no_such_tool');
  await ada.agent.fail('list_files', { workspace: 'closed' });
  const page = await web.open(ada, '/workspaces/default');
  await page.getByLabel('Failed only').check();
  for (const text of ['forbidden.txt', 'malformed.txt', 'no_such_tool']) await shows(page, text, 'Refused');
  expect(await callsIn('closed')).toEqual([]);
});

inChromium('a pause shows on the card and on the calls that it holds, and resuming warns of a deletion', async () => {
  await ada.api('POST', '/api/workspaces', { name: 'doomed' });
  await ada.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'doomed' });
  const page = await web.open(ada, '/workspaces');
  await sees(page.getByRole('article', { name: 'doomed' }), 'Paused');
  expect(await page.getByText('Paused').count()).toBe(1);
  await link(page, 'doomed').click();
  const held = [
    ada.agent.attempt('create_workspace', { name: 'copy', from_workspace: 'doomed' }),
    ada.agent.attempt('delete_workspace', { name: 'doomed' }),
  ];
  for (const tool of ['create_workspace', 'delete_workspace']) await sees(row(page, tool), 'paused');
  await button(page, 'Resume agents').click();
  await sees(dialog(page), 'delete_workspace doomed');
  expect((await ada.api('GET', '/api/workspaces/:workspace', { workspace: 'doomed' })).paused).toBe(true);
  await submit(page, 'Resume');
  await sees(page, 'There is no such workspace');
  await Promise.all(held);
});

test('later calls do not push a held one out of the feed', async () => {
  await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'closed' });
  void berth.attempt('list_files', { workspace: 'closed' }).catch(() => {});
  await expect.poll(() => callsIn('closed')).toMatchObject([{ paused: true }]);
  const content = 'x'.repeat(4000);
  const bulky = Object.fromEntries(Array.from({ length: 18 }, (_, index) => [`field${index}`, content]));
  for (let count = 0; count < 20; count++) await berth.fail('no_such_tool', { workspace: 'closed', ...bulky });
  const calls = await callsIn('closed');
  expect(calls.length).toBeLessThan(20);
  expect(calls[0]).toMatchObject({ tool: 'list_files', paused: true });
});
