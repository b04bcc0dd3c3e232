import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { addPerson, type Person, postForm } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { ask, finished, outcome, SHORT_WAIT } from './support.ts';

const berth = useBerth({
  env: SHORT_WAIT,
  config: { policy: { preset: 'careful' }, workspaces: { private: { members: [] } } },
});
const chromium = useChromium();
const exists = (path: string) => existsSync(join(berth.files, path));
const askToRun = (command: string, agent = berth.agent) => ask(berth, 'run_terminal_command', { command }, agent);
const append = (path: string) => ({ path, content: 'x', append: true });
let ada: Person;

beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

test('a call waits, runs once however many allow it, and its agent collects the result', async () => {
  const { task, approval } = await ask(berth, 'write_text_file', append('once'));
  expect((await berth.call('task_result', { id: task })).text).toContain(approval.url);
  expect((await berth.fail('write_text_file', append('once'))).message).toContain(task);
  expect(exists('once')).toBe(false);
  const answers = await Promise.allSettled(
    [1, 2, 3, 4].map(() => ada.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' })),
  );
  expect(answers.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  expect((await outcome(berth.agent, task)).data).toMatchObject({ status: 'done', result: { bytesWritten: 1 } });
  expect(berth.read('once')).toBe('x');
  expect(berth.auditEntries()).toContainEqual(
    expect.objectContaining({ event: 'approval.allowed', member: 'ada', callId: task }),
  );
  await berth.call('task_cancel', { id: (await ask(berth, 'write_text_file', append('once'))).task });
});

test('the command line shows the exact command, and a refusal carries its reason', async () => {
  const { task, approval } = await ask(berth, 'run_terminal_command', {
    command: 'touch refused # \u001b[2K\u202e',
    env: { MODE: 'fast' },
  });
  expect((await berth.cli('approvals')).stdout).toContain(approval.id);
  expect((await berth.cli('approvals', 'show', approval.id)).stdout).toMatch(/\\u\{1b\}\[2K\\u\{202e\}[\s\S]*"fast"/);
  await berth.cli('approvals', 'refuse', approval.id, '--reason', 'Use the staging branch');
  const { data } = await outcome(berth.agent, task);
  expect(data.result).toEqual({ code: 'E_DENIED', message: expect.stringContaining('Use the staging branch') });
  expect(exists('refused')).toBe(false);
});

test.each([
  ['edit_text_file', { edits: [{ old_string: 'two', new_string: '2' }] }],
  ['write_text_file', { content: 'one\n2\n' }],
])('%s is shown as a diff, and changes nothing meanwhile', async (name, args) => {
  berth.write({ 'list.txt': 'one\ntwo\n' });
  const { task, approval } = await ask(berth, name, { path: 'list.txt', ...args });
  expect(await ada.api('GET', '/api/approvals/:id', { id: approval.id })).toMatchObject({
    input: args,
    preview: { kind: 'diff', text: expect.stringContaining(' one\n-two\n+2\n') },
  });
  await berth.call('task_cancel', { id: task });
  expect((await outcome(berth.agent, task)).data.status).toBe('cancelled');
  await expect(ada.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' })).rejects.toThrow(
    /withdrawn/,
  );
  expect(berth.read('list.txt')).toBe('one\ntwo\n');
});

test('always allow covers that command for that member, until it is forgotten', async () => {
  const { task, approval } = await askToRun('echo again');
  await berth.cli('approvals', 'allow', approval.id, '--always');
  await outcome(berth.agent, task);
  expect(await finished(berth.agent, 'run_terminal_command', { command: 'echo again' })).toHaveProperty('pid');
  await askToRun('echo again; echo more');
  await askToRun('echo again', ada.agent);
  const [allowance] = JSON.parse((await berth.cli('approvals', 'always', '--json')).stdout);
  await berth.cli('approvals', 'forget', allowance.id);
  await askToRun('echo again');
});

test("neither the link, an agent's token, a viewer nor an outsider can approve", async () => {
  const { task, approval } = await ask(berth, 'write_text_file', { ...append('a'), workspace: 'private' });
  const path = `/api/approvals/${approval.id}`;
  const form = { decision: 'once' };
  const bearer = { authorization: `Bearer ${berth.token}` };
  const viewer = await addPerson(berth, 'vic', 'viewer');
  const attempts = [
    await postForm(approval.url, form),
    await postForm(approval.url, form, bearer),
    await fetch(berth.url + path, { method: 'POST', headers: bearer }),
    await postForm(approval.url, form, viewer.headers),
    await postForm(approval.url, form, ada.headers),
    await ada.fetch('GET', path),
  ];
  expect(attempts.map(({ status }) => status)).toEqual([401, 401, 401, 403, 404, 404]);
  expect(JSON.stringify(await ada.api('GET', '/api/approvals', { all: true }))).not.toContain(approval.id);
  expect((await berth.call('task_result', { id: task })).data.status).toBe('pending_approval');
});

test('revoking a token withdraws its calls', async () => {
  const { agent, tokenId } = await ada.connect();
  const { approval } = await askToRun('touch revoked', agent);
  await ada.api('DELETE', '/api/tokens/:id', { id: tokenId });
  await expect(berth.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' })).rejects.toThrow(
    /withdrawn/,
  );
});

test('a denial added while a call waits still stops it', async () => {
  const { task, approval } = await askToRun('mkfifo late');
  await berth.api('PATCH', '/api/policy', { changes: { rules: [{ tier: 'deny', command: 'mkfifo' }] } });
  await berth.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' });
  expect((await outcome(berth.agent, task)).data.result.code).toBe('E_DENIED');
});

test('a token can have only so many calls waiting', async () => {
  const { agent } = await ada.connect();
  await Promise.all(Array.from({ length: 20 }, (_, index) => askToRun(`echo ${index}`, agent)));
  expect((await agent.fail('run_terminal_command', { command: 'echo more' })).code).toBe('E_BUSY');
});

test('a long poll answers when a call asks', async () => {
  const { cursor } = await ada.api('GET', '/api/approvals');
  const poll = ada.api('GET', '/api/approvals', { cursor });
  const { approval } = await askToRun('echo polled');
  expect((await poll).approvals).toContainEqual(approval);
});

needs('chromium')('the link leads through sign-in to the call, where a person allows it', async () => {
  const content = '<img src=x onerror=alert(1)>\n';
  const { task, approval } = await ask(berth, 'write_text_file', { path: 'page.html', content });
  const page = await chromium.visitor({ viewport: { width: 390, height: 800 } });
  await page.goto(approval.url);
  await ada.signInOn(page);
  expect(await page.locator('pre').first().textContent()).toContain(`+${content}`);
  expect(await page.locator('img').count()).toBe(0);
  await page.getByRole('button', { name: 'Allow once' }).click();
  await page.getByRole('heading', { name: 'Allowed' }).waitFor();
  await outcome(berth.agent, task);
  expect(berth.read('page.html')).toBe(content);
});

test('after a restart a waiting call is withdrawn, and its agent learns that it never ran', async () => {
  const { task, approval } = await askToRun('touch lost');
  await berth.restart();
  const { data, text } = await berth.call('task_result', { id: task });
  expect([data.status, text]).toEqual(['interrupted', expect.stringContaining('did not run')]);
  await expect(berth.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' })).rejects.toThrow(
    /withdrawn/,
  );
});

test('a call that nobody answers expires', async () => {
  const hasty = await ownBerth({ env: { BERTH_POLICY: 'careful', BERTH_APPROVAL_MINUTES: '0.002' } }).open();
  expect((await hasty.fail('run_terminal_command', { command: 'true' })).code).toBe('E_TIMEOUT');
  expect((await hasty.api('GET', '/api/approvals', { all: true })).approvals).toMatchObject([{ status: 'expired' }]);
});
