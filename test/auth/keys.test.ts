import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const berth = useBerth();
const APP = `node -e 'require("http").createServer((_, reply) => reply.end("app")).listen(3000)'`;
let viewer: Person;
let member: Person;
let keys: string[];
let printing: string;

const keysIn = (value: unknown) => keys.filter((key) => JSON.stringify(value).includes(key));
const activityFor = async (headers) =>
  (await fetch(`${berth.url}/api/workspaces/default/activity`, { headers })).json();

beforeAll(async () => {
  [viewer, member] = [await addPerson(berth, 'vic', 'viewer'), await addPerson(berth, 'mel')];
  berth.write({ 'a.txt': 'a' });
  await berth.call('start_background_process', { command: APP, wait_for_port: 3000 });
  const urls = [
    await berth.call('share_file', { path: 'a.txt' }),
    await berth.call('request_upload', { path: 'in/' }),
    await berth.call('share_preview', { port: 3000, confirm_public: true }),
  ].map(({ data }) => data.url);
  keys = urls.map((url) => /link_[\w-]+/.exec(url)![0]);
  const command = `echo '${urls.join(' ')}' | tee links.txt; sleep 600`;
  printing = (await berth.call('start_background_process', { command })).data.id;
  await berth.call('read_process_output', { id: printing, wait_for: 'open' });
});

test('Activity shows a key to a member, and not to a viewer or a read-only admin token', async () => {
  const admin = await berth.api('POST', '/api/tokens', { name: 'wall', kind: 'admin', scope: { readOnly: true } });
  expect(keysIn(await activityFor(member.headers))).toEqual(keys);
  for (const headers of [viewer.headers, { authorization: `Bearer ${admin.secret}` }]) {
    const activity = await activityFor(headers);
    expect(JSON.stringify(activity)).toContain('/upload/[hidden]/');
    expect(keysIn(activity)).toEqual([]);
  }
});

test("a key that an agent repeats in a command, output or a file is hidden from a viewer's agent too", async () => {
  const read = async ({ agent }: Person) => [
    await agent.call('list_background_processes'),
    await agent.call('read_process_output', { id: printing, cursor: 0 }),
    await agent.call('read_text_file', { path: 'links.txt' }),
  ];
  expect((await read(member)).slice(1).map(keysIn)).toEqual([keys, keys]);
  expect(keysIn(await read(viewer))).toEqual([]);
});

test('the audit log holds no key', () => {
  expect(JSON.stringify(berth.auditEntries())).toContain('/upload/[hidden]/');
  expect(keysIn(berth.auditEntries())).toEqual([]);
});
