import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { NotionStandIn, TOKEN } from '../notion/stand-in/server.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { after, useReceiver } from './support.ts';

const receiver = useReceiver();
const notion = new NotionStandIn();
const rules = [
  { tier: 'ask', command: 'npm publish' },
  { tier: 'notify', command: 'hostname' },
];
const berth = useBerth({ config: { policy: { rules } } }, async ({ env }) => {
  env.NOTION_BASE_URL = (await notion.start()).url;
  env.BERTH_WEBHOOK_URL = `${receiver.url}/server`;
  env.BERTH_NOTICE_PRIVATE_HOSTS = receiver.host;
});
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  return () => notion.stop();
});

const choose = (type: 'slack' | 'ntfy' | 'webhook', path: string, who = ada) =>
  who.api('PUT', '/api/notices/channel', { type, address: receiver.url + path });

test("Slack gets an agent's message as masked text that pings nobody, and its address is told to nobody", async () => {
  await berth.cliWithInput('a-stored-value-0123456789', 'secret', 'set', 'STORED');
  await choose('slack', '/slack/hook-key');
  const message = '<!channel> <@U1> @everyone ``` a-stored-value-0123456789 PASSWORD=hunter2';
  expect((await ada.agent.call('send_notice', { message })).text).toBe('Sent to ada by Slack.');
  const { text } = JSON.parse(receiver.bodies('/slack/hook-key')[0]!);
  expect(text).not.toMatch(/<[!@]|@everyone|a-stored-value|hunter2/);
  expect(text.match(/```/g)).toHaveLength(2);
  expect(text).toContain('/console/workspaces/default|');
  const told = [await ada.api('GET', '/api/notices'), berth.auditEntries(), berth.output];
  expect(JSON.stringify(told)).not.toContain('hook-key');
});

test("an approval goes to its agent's member, and a call in the notify tier still to the server's webhook", async () => {
  await berth.cliWithInput('tk_1', 'notices', 'set', 'ntfy', `${receiver.url}/ntfy`, '--token', '--member', 'ada');
  const call = ada.agent.attempt('run_terminal_command', { command: 'npm publish' });
  await expect.poll(() => receiver.taken('/ntfy')).toHaveLength(1);
  const [approval] = (await ada.api('GET', '/api/approvals')).approvals;
  expect(receiver.taken('/ntfy')[0]!.headers).toMatchObject({ click: approval!.url, authorization: 'Bearer tk_1' });
  await ada.api('POST', '/api/approvals/:id', { id: approval!.id, decision: 'refuse' });
  await call;
  await ada.agent.attempt('run_terminal_command', { command: 'hostname' });
  await expect.poll(() => receiver.bodies('/server')).toEqual([expect.stringContaining('hostname')]);
  expect(receiver.taken('/ntfy')).toHaveLength(1);
});

test('a webhook is signed, and gets each command with notify once, though the server is killed twice', async () => {
  const { signingSecret } = await choose('webhook', '/signed');
  const started = await ada.agent.call('start_background_process', { command: after('go', 'echo done'), notify: true });
  expect(started.text).toContain('ada is told of its end by a webhook');
  const command = `touch begun; ${after('go', 'seq 5000; echo the cause; exit 2')}`;
  void ada.agent.attempt('run_terminal_command', { command, notify: true }).catch(() => {});
  await ada.agent.call('start_background_process', { command: after('go', 'echo unasked') });
  await expect.poll(() => existsSync(join(berth.files, 'begun'))).toBe(true);
  receiver.statuses['/signed'] = 503;
  await berth.restart();
  await expect
    .poll(async () => (await berth.api('GET', '/api/workspaces/:workspace/notes', { workspace: 'default' })).recent)
    .toContainEqual(expect.objectContaining({ what: command, processId: expect.any(String) }));
  berth.write({ go: '' });
  await expect.poll(() => new Set(receiver.tried('/signed').map(({ headers }) => headers['webhook-id'])).size).toBe(2);
  await berth.stop('SIGKILL');
  delete receiver.statuses['/signed'];
  await berth.start();

  const isSettled = async () => (await ada.api('GET', '/api/notices')).notices.every(({ status }) => status === 'sent');
  await expect.poll(isSettled).toBe(true);
  const notices = receiver.bodies('/signed').map((body) => JSON.parse(body).data);
  expect(notices.sort((a, b) => a.title.localeCompare(b.title))).toMatchObject([
    { title: expect.stringContaining('Ended in default (exit code 0)'), detail: 'done' },
    {
      title: expect.stringContaining('Failed in default (exit code 2)'),
      detail: expect.stringMatching(/5000\nthe cause$/),
    },
  ]);
  const { headers, body } = receiver.taken('/signed')[0]!;
  const hmac = createHmac('sha256', Buffer.from(signingSecret!.replace('whsec_', ''), 'base64'));
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature']).toBe(`v1,${hmac.update(signed).digest('base64')}`);
});

test('a Notion page gets a comment, through a connection that the member may use', async () => {
  const page = notion.addPage('Inbox');
  const channel = { type: 'notion', address: `https://www.notion.so/Inbox-${page.id.replaceAll('-', '')}` } as const;
  await expect(ada.api('PUT', '/api/notices/channel', channel)).rejects.toThrow('no Notion connection');
  await ada.api('PUT', '/api/notion/connections/:name', { name: 'default', token: TOKEN });
  expect((await ada.api('PUT', '/api/notices/channel', channel)).channel).toEqual({ type: 'notion', target: 'Inbox' });
  await ada.agent.call('send_notice', { message: 'The report is ready' });
  expect(notion.comments).toEqual([{ pageId: page.id, text: expect.stringContaining('default\nThe report is ready') }]);
  notion.faults = [{ on: /comments/, status: 403 }];
  expect((await ada.api('POST', '/api/notices/test')).problem).toContain('capabilities');
});

test("the server's webhook takes what has no channel, or one that refuses or redirects; a test does not fall back", async () => {
  expect((await berth.call('send_notice', { message: 'no channel' })).data.via).toBe("the server's webhook");
  await choose('slack', '/moved');
  receiver.statuses['/moved'] = 307;
  expect((await ada.agent.call('send_notice', { message: 'moved' })).data.via).toBe("the server's webhook");
  expect(receiver.bodies('/server').at(-1)).toContain('For ada: ');
  expect(receiver.tried('/redirected')).toEqual([]);
  expect(await berth.cli('notices', 'test', '--member', 'ada')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('status 307'),
  });
  expect((await berth.cli('notices', 'unset', '--member', 'ada')).stdout).toContain("the server's webhook");
  expect((await berth.cli('notices', '--member', 'ada')).stdout).toContain('status 307');
});

test('an agent can send 20 notices an hour, and a restart gives it no more', async () => {
  const bo = await addPerson(berth, 'bo');
  await choose('ntfy', '/flood', bo);
  const replies = await Promise.all(
    Array.from({ length: 22 }, () => bo.agent.attempt('send_notice', { message: 'x' })),
  );
  expect(replies.filter(({ data }) => data.code === 'E_BUSY')).toHaveLength(2);
  await expect.poll(() => receiver.taken('/flood')).toHaveLength(20);
  await choose('slack', '/private');
  Object.assign(berth.env, { BERTH_NOTICE_PRIVATE_HOSTS: undefined, BERTH_WEBHOOK_URL: undefined });
  await berth.restart();
  expect((await bo.agent.fail('send_notice', { message: 'x' })).code).toBe('E_BUSY');
});

test('a private address that the operator does not allow is refused when it is chosen, and at delivery', async () => {
  const port = new URL(receiver.url).port;
  for (const address of [`${receiver.url}/x`, `https://localhost:${port}/x`])
    await expect(ada.api('PUT', '/api/notices/channel', { type: 'ntfy', address })).rejects.toThrow(
      'no public address',
    );
  await expect(ada.api('PUT', '/api/notices/channel', { type: 'ntfy', address: 'a topic' })).rejects.toThrow(
    'https://',
  );
  expect((await ada.agent.fail('send_notice', { message: 'x' })).message).toContain('BERTH_NOTICE_PRIVATE_HOSTS');
  expect(receiver.tried('/private')).toEqual([]);
});

test('with nowhere to send, the agent is told so, and the console still has the notice', async () => {
  expect(await berth.agent.toolNames()).not.toContain('send_notice');
  expect((await berth.call('run_terminal_command', { command: 'echo quick', notify: true })).text).toContain(
    'no channel',
  );
  expect((await berth.api('GET', '/api/notices')).notices[0]).toMatchObject({ detail: 'quick', status: 'failed' });
});
