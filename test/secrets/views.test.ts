import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';

const noise = (seed: string, length: number) =>
  createHash('shake256', { outputLength: length }).update(seed).digest('base64url').slice(0, length);
const VALUE = noise('key', 164);
const LINES = [noise('first', 64), noise('second', 64), noise('third', 12)];

/** Any five characters of a value in a row. */
const pieceOf = (value: string) =>
  new RegExp(Array.from({ length: value.length - 4 }, (_, at) => value.slice(at, at + 5)).join('|'));

const berth = useBerth();
const set = (name: string, value: string) =>
  berth.api('PUT', '/api/secrets/:name', { name, value, workspaces: ['default'] });
let member: Person;

beforeAll(async () => {
  await set('KEY', VALUE);
  await set('PEM', `-----BEGIN PRIVATE KEY-----\n${LINES.join('\n')}\n-----END PRIVATE KEY-----`);
  member = await addPerson(berth, 'watcher');
});

/** Joins a terminal, and gives the way to read all that it has sent. */
async function watch(id: string) {
  const socket = new WebSocket(`${berth.url}/api/workspaces/default/terminals/${id}`, { headers: member.headers });
  let sent = '';
  socket.on('message', (message, isBinary) => {
    if (isBinary) sent += message;
  });
  await new Promise((resolve, reject) => socket.once('open', resolve).once('error', reject));
  return () => sent;
}

for (const command of [
  'less app.conf',
  'less -N app.conf',
  'vim -n -u NONE app.conf',
  "vim -n -u NONE -c 'set number' app.conf",
  'git -c core.pager=less diff --no-index /dev/null app.conf',
]) {
  needs(
    'less',
    'vim',
    'git',
  )(`${command} shows no piece of a secret that it wraps`, async () => {
    // The second copy has 6 characters on its first row, and the third 5 on its last.
    const lines = ['KEY=', `${'.'.repeat(113)}=`, `${'.'.repeat(80)}=`].map((start) => start + VALUE);
    berth.write({ 'app.conf': `${(command.includes('-N') ? lines.slice(0, 1) : lines).join('\n')}\nthe_end\n` });
    const { id } = (
      await berth.call('start_background_process', { command: `read; ${command}`, tty: true, cols: 120, wait_ms: 0 })
    ).data;
    const sent = await watch(id);
    const typed = await berth.call('write_process_input', { id, text: '\n', wait_for: 'the_end' });
    await expect.poll(sent).toContain('the_end');
    const { data } = await berth.call('read_process_output', { id, cursor: 0, screen: true });
    await berth.call('stop_background_process', { id });
    for (const text of [typed.text, data.screen!, data.output, sent()]) {
      expect(text).toContain('[masked:KEY]');
      expect(text).not.toMatch(pieceOf(VALUE));
    }
  });
}

test('typing that looks like a piece of a secret still echoes', async () => {
  const { id } = (await berth.call('start_background_process', { command: 'cat', tty: true, wait_ms: 0 })).data;
  const text = VALUE.slice(50, 58);
  await berth.call('write_process_input', { id, text });
  await expect.poll(async () => (await berth.call('read_process_output', { id })).data.output).toBe(text);
});

test('a screen that was drawn before the secret was stored is masked by the server', async () => {
  const value = noise('late', 164);
  berth.write({ 'late.txt': `${value}\nthe_end\n` });
  const started = { command: 'fold -w 100 late.txt; read', tty: true, wait_for: 'the_end' };
  const { id } = (await berth.call('start_background_process', started)).data;
  await set('LATE', value);
  const sent = await watch(id);
  await expect.poll(sent).toContain('the_end');
  for (const text of [JSON.stringify(await berth.call('read_process_output', { id, screen: true })), sent()]) {
    expect(text).toContain('[masked:LATE]');
    expect(text).not.toMatch(pieceOf(value));
  }
});

test("a viewer's and an agent's diffs hold no secret, of one line or several, whole or cut", async () => {
  const viewer = await addPerson(berth, 'viewer', 'viewer');
  const from = (await berth.call('create_checkpoint')).data.id;
  await berth.sh('echo "KEY=$KEY" > a.conf; printf %s "$PEM" > b.pem; printf %s "$PEM" | sed "s/$/\\r/" > c.pem');
  const read = () =>
    viewer.api('GET', '/api/workspaces/:workspace/changes', { workspace: 'default', from, diff: true });
  const whole = await read();
  expect(whole.diff).toContain('+KEY=[masked:KEY]\n');
  expect(whole.diff).toContain('+[masked:PEM]\n'.repeat(3));
  expect(whole.diff).toContain('+[masked:PEM]\r\n'.repeat(3));

  await berth.sh('for name in d e f; do yes "$name$KEY" | head -c 3320000 > $name.txt; done');
  const [cut, shown] = [await read(), await berth.call('show_changes', { since: from })];
  expect([cut.diffTruncated, shown.data.truncated]).toEqual([true, true]);
  for (const reply of [whole, cut, shown]) {
    for (const value of [VALUE, ...LINES]) expect(pieceOf(value).exec(JSON.stringify(reply))?.[0]).toBeUndefined();
  }
});

test('a secret that is longer than what the audit log and the feed read of a text is masked in both', async () => {
  const value = Array.from({ length: 400 }, (_, index) => noise(`long ${index}`, 64)).join('');
  await set('LONG', value);
  await berth.sh(`: the long one ${value}`);
  const { calls } = await berth.api('GET', '/api/workspaces/:workspace/activity', { workspace: 'default' });
  for (const shown of [JSON.stringify(calls), JSON.stringify(berth.auditEntries())]) {
    expect(shown).toContain('the long one [masked:LONG]');
    expect(shown).not.toContain(value.slice(0, 40));
  }
});
