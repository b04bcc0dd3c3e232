import { beforeAll, expect, test } from 'vitest';
import { jobsOf, post } from '../jobs/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { useReceiver } from './support.ts';

const receiver = useReceiver();
const berth = useBerth({}, ({ env }) => {
  env.BERTH_WEBHOOK_URL = `${receiver.url}/server`;
  env.BERTH_NOTICE_PRIVATE_HOSTS = receiver.host;
});
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  await ada.api('PUT', '/api/notices/channel', { type: 'webhook', address: `${receiver.url}/ada` });
});

const told = (kind: string) =>
  receiver.bodies('/ada').flatMap((body) => (JSON.parse(body).type === `notice.${kind}` ? JSON.parse(body).data : []));
const failure = async () => (await berth.call('list_workspaces')).data.workspaces[0]!.failure;

test('a job that fails reaches the member who saved it, and is handed over until it succeeds', async () => {
  const command = 'test -e fixed || { echo no such column; exit 3; }';
  const { url } = (await ada.agent.call('save_job', { name: 'nightly', command, trigger: true })).data;
  await post(url);
  await expect
    .poll(() => told('job'))
    .toMatchObject([
      {
        title: 'Job nightly failed in default',
        detail: expect.stringContaining('no such column'),
        link: expect.stringContaining(`${berth.url}/console/workspaces/default/jobs`),
      },
    ]);
  expect(await failure()).toMatch(/job nightly: .*code 3/);
  const { failures }: any = (await berth.call('workspace_info')).data;
  expect((await berth.call('read_process_output', { id: failures[0].processId })).text).toContain('no such column');

  berth.write({ fixed: '' });
  await post(url);
  await jobsOf(berth).ended('nightly', 2);
  expect(await failure()).toBeUndefined();
  expect((await ada.api('GET', '/api/notices')).notices).toHaveLength(1);
  expect(receiver.notices('/server')).toEqual([]);
});

test('a service that keeps crashing reaches the member who kept it, once, and is handed over until it is stopped', async () => {
  const command = 'test -e broken && { echo port in use; exit 1; }; echo up; exec sleep 600';
  const { data } = await ada.agent.call('start_background_process', {
    command,
    name: 'web',
    keep: true,
    wait_for: 'up',
  });
  await berth.sh(`touch broken; kill ${data.pid}`);
  await expect
    .poll(() => told('service'))
    .toMatchObject([
      { title: 'Service web keeps crashing in default', detail: expect.stringContaining('port in use') },
    ]);
  expect(await failure()).toContain('service web keeps crashing');

  await berth.restart('SIGTERM');
  await berth.call('stop_background_process', { id: 'web' });
  expect(await failure()).toBeUndefined();
  expect((await ada.api('GET', '/api/notices')).notices.filter(({ kind }) => kind === 'service')).toHaveLength(1);
  expect(receiver.notices('/server')).toEqual([]);
});
