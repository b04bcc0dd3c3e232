import { expect, test } from 'vitest';
import { changeDatabase } from '../auth/oauth-client.ts';
import { jobsOf } from '../jobs/support.ts';
import { useBerth } from '../support/berth.ts';
import { deletedOnes, QUICK_POLL, view } from '../workspaces/support.ts';
import { after, useReceiver } from './support.ts';

const MINUTE = 60_000;
const receiver = useReceiver();
const berth = useBerth({ env: { ...QUICK_POLL, BERTH_MAX_TTL_MINUTES: '600' } }, ({ env }) => {
  env.BERTH_WEBHOOK_URL = `${receiver.url}/server`;
});

const expiryOf = async (name: string) => Date.parse((await view(berth, name)).expiresAt!);
const hasExpired = async (name: string) =>
  (await deletedOnes(berth)).some((each) => each.name === name && each.status === 'expired');
function setTimes(name: string, ageMs: number, leftMs = 0) {
  const now = Date.now();
  changeDatabase(
    berth,
    'UPDATE workspaces SET created_at = ?, expires_at = ? WHERE name = ?',
    now - ageMs,
    now + leftMs,
    name,
  );
}
async function expectPutOff(name: string) {
  setTimes(name, 60 * MINUTE);
  await expect.poll(async () => (await expiryOf(name)) - Date.now()).toBeGreaterThan(10 * MINUTE);
}

test.each(['run_terminal_command', 'start_background_process'] as const)(
  'expiry waits for what %s started, and once more for its result',
  async (tool) => {
    const workspace = tool.slice(0, 3);
    await berth.call('create_workspace', { name: workspace });
    const { id } = (await berth.call(tool, { workspace, command: after('go', 'true'), wait_ms: 0 })).data;
    await expectPutOff(workspace);
    await expectPutOff(workspace);
    await berth.sh('touch go', { workspace });
    expect((await berth.call('read_process_output', { id, wait_ms: 30_000 })).data.exitCode).toBe(0);
    await expectPutOff(workspace);
    setTimes(workspace, 60 * MINUTE);
    await expect.poll(() => hasExpired(workspace)).toBe(true);
  },
);

test("expiry waits for a job's run", async () => {
  const workspace = 'job';
  await berth.call('create_workspace', { name: workspace });
  await berth.call('save_job', { workspace, name: 'long', command: 'sleep 600' });
  await jobsOf(berth, workspace).start('long');
  await jobsOf(berth, workspace).running('long');
  await expectPutOff(workspace);
  await expectPutOff(workspace);
  await berth.call('delete_workspace', { name: workspace });
});

test('expiry waits for no server, service or terminal, and for no command past the maximum', async () => {
  for (const name of ['serving', 'endless']) await berth.call('create_workspace', { name });
  const command = `node -e "require('net').createServer().listen(4821, '127.0.0.1')"`;
  await berth.call('start_background_process', { workspace: 'serving', command, wait_for_port: 4821 });
  await berth.call('start_background_process', { workspace: 'serving', command: 'cat', tty: true, wait_ms: 0 });
  await berth.call('start_background_process', { workspace: 'serving', command: 'sleep 600', keep: true, wait_ms: 0 });
  await berth.call('run_terminal_command', { workspace: 'endless', command: 'sleep 600', wait_ms: 0 });
  setTimes('serving', 60 * MINUTE);
  setTimes('endless', 601 * MINUTE);
  await expect.poll(async () => [await hasExpired('serving'), await hasExpired('endless')]).toEqual([true, true]);
});

test('an agent extends up to the maximum, never shortens, and gets a new maximum from a person', async () => {
  const workspace = 'extended';
  await berth.call('create_workspace', { name: workspace });
  setTimes(workspace, 400 * MINUTE, 5 * MINUTE);
  expect((await berth.call('list_files', { workspace })).text).toContain('update_workspace');
  const { expiresAt } = (await berth.call('update_workspace', { workspace, ttl_minutes: 120 })).data;
  expect(Math.round((Date.parse(expiresAt!) - Date.now()) / (10 * MINUTE))).toBe(12);
  expect((await berth.call('update_workspace', { workspace, ttl_minutes: 1 })).data.expiresAt).toBe(expiresAt);
  const refused = await berth.fail('update_workspace', { workspace, ttl_minutes: 300, notes: 'unsaved' });
  expect(refused.message).toContain('A person can extend it further');
  expect((await berth.call('workspace_info', { workspace })).data).not.toHaveProperty('notes');
  await berth.api('POST', '/api/workspaces/:workspace/extend', { workspace, minutes: 1 });
  await berth.call('update_workspace', { workspace, ttl_minutes: 300 });
  expect((await berth.call('update_workspace', { ttl_minutes: 5 })).text).toContain('never expires');
});

test('a coming expiry is told once, and only if there is unpushed work, also in a stopped workspace', async () => {
  const names = ['clean', 'unpushed', 'later'];
  for (const name of names) await berth.call('create_workspace', { name });
  for (const workspace of ['unpushed', 'later']) await berth.sh('git init -q && echo work > a.txt', { workspace });
  for (const name of ['clean', 'unpushed']) setTimes(name, 400 * MINUTE, 30 * MINUTE);
  await expect
    .poll(() => receiver.notices('/server'))
    .toEqual([expect.stringMatching(/unpushed expires at .*never pushed/)]);
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'later' });
  await berth.restart();
  setTimes('later', 400 * MINUTE, 30 * MINUTE);
  await expect.poll(() => receiver.bodies('/server').at(-1)).toContain('later expires');
  const { notices } = await berth.api('GET', '/api/notices');
  expect(notices.map(({ workspace }) => workspace)).toEqual(['later', 'unpushed']);
});
