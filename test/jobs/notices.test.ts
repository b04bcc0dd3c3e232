import { expect, test } from 'vitest';
import { useReceiver } from '../handover/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { jobsOf, until, waitingFor } from './support.ts';

const receiver = useReceiver();
const berth = useBerth({}, async ({ env }) => {
  env.BERTH_WEBHOOK_URL = `${receiver.url}/server`;
  env.BERTH_NOTICE_PRIVATE_HOSTS = receiver.host;
});
const { ended, running } = jobsOf(berth);

test('a run that fails while the server is down tells its member, and shows until a run succeeds', async () => {
  const ada = await addPerson(berth, 'ada');
  await ada.api('PUT', '/api/notices/channel', { type: 'webhook', address: `${receiver.url}/ada` });
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-stored-value', workspaces: ['default'] });
  const save = (command: string) => ada.agent.call('save_job', { name: 'nightly', command, run_now: true });
  await save(`${waitingFor('go')}; echo "bad key $KEY" >&2; exit 2`);
  const { id } = await running('nightly');
  await berth.stop('SIGKILL');
  berth.write({ go: '' });
  await berth.start();

  const { data } = JSON.parse(await until(() => receiver.bodies('/ada')[0]));
  expect(data).toMatchObject({ title: 'Job nightly failed in default', detail: 'exit code 2\nbad key [masked:KEY]' });
  expect(data.link).toBe(`${berth.url}/console/workspaces/default/jobs?job=nightly&run=${id}`);
  expect((await berth.call('list_workspaces')).text).toContain('nightly: exit code 2');
  expect((await berth.call('workspace_info')).text).toContain('nightly: exit code 2');

  await (await ada.connect()).agent.call('save_job', { name: 'nightly', command: 'true', run_now: true });
  await ended('nightly', 2);
  expect((await berth.call('list_workspaces')).text).not.toContain('exit code 2');
  expect((await ada.api('GET', '/api/notices')).notices).toHaveLength(1);
  expect(receiver.notices('/server')).toEqual([]);
});
