import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { JOB, jobsOf, moveNextTime, post, RUN, RUNS, until, waitingFor } from './support.ts';

const rules = [
  { tier: 'deny', command: 'shred' },
  { tier: 'ask', command: 'touch approved', tool: 'run_terminal_command' },
];
const berth = useBerth({ config: { policy: { preset: 'autonomous', rules } } });
const { ended, runs, running, start } = jobsOf(berth);
const workspace = 'default';
const ACTIVITY = '/api/workspaces/:workspace/activity';
const exists = (file: string) => existsSync(join(berth.files, file));
const save = async (name: string, command: string, more = {}) =>
  (await berth.call('save_job', { name, command, ...more })).data;
const pause = () => berth.api('POST', '/api/workspaces/:workspace/pause', { workspace });
const resume = () => berth.api('POST', '/api/workspaces/:workspace/resume', { workspace });
const isAlive = async (id?: string) => (await berth.call('read_process_output', { id: id! })).data.status === 'running';

let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

describe('a trigger', () => {
  test('passes its body as a file, byte for byte, whatever its type', async () => {
    const { url } = await save('echo', 'cp "$BERTH_JOB_INPUT" body; echo "$BERTH_JOB_INPUT"', { trigger: true });
    const bodies = [
      Buffer.from('"; touch injected; $(touch injected) \0\xff', 'latin1'),
      Buffer.from('{broken'),
      Buffer.alloc(0),
    ];
    for (const [index, body] of bodies.entries()) {
      const response = await post(url, body, index === 0 ? {} : { 'content-type': 'application/json' });
      expect(response.status).toBe(202);
      expect((await ended('echo', index + 1)).id).toBe((await response.json()).runId);
      expect(readFileSync(join(berth.files, 'body'))).toEqual(body);
    }
    expect(exists('injected')).toBe(false);
    await berth.sh(`test ! -e ${(await ended('echo')).log.trim()}`);
    const entries = berth.auditEntries();
    expect(entries.filter(({ event }) => event === 'job.triggered')).toHaveLength(3);
    expect(entries).toContainEqual(expect.objectContaining({ token: 'BERTH_TOKEN (job echo)', detail: 'exit 0' }));
    expect(JSON.stringify(entries)).not.toContain(url!.split('/').at(-1));
  });

  test('is queued, and its runs keep their order and never overlap, across a kill', async () => {
    const { url } = await save(
      'order',
      `echo "in $(cat $BERTH_JOB_INPUT)" >> order; ${waitingFor('go')}; echo out >> order`,
      { trigger: true },
    );
    for (const body of ['1', '2', '3']) await post(url, body);
    await running('order');
    await berth.restart();
    berth.write({ go: '' });
    await ended('order', 3);
    expect(berth.read('order')).toBe('in 1\nout\nin 2\nout\nin 3\nout\n');
  });

  test('is refused when too large, past the bound of the queue, too frequent or unknown', async () => {
    const { url } = await save('flood', waitingFor('never'), { trigger: true });
    const large = await post(url, Buffer.alloc(4 * 2 ** 20));
    expect([large.status, (await large.json()).message]).toEqual([413, expect.stringContaining('256 KB')]);
    const answers: string[] = [];
    for (let sent = 0; sent < 121; sent++) answers.push((await (await post(url, 'x')).json()).message ?? 'queued');
    expect(answers.filter((answer) => answer === 'queued')).toHaveLength(100);
    expect(answers[100]).toContain('100 runs of this job are waiting');
    expect(answers[120]).toContain('120 triggers a minute');
    const { processId } = await running('flood');
    await berth.call('delete_job', { name: 'flood' });
    expect(await isAlive(processId)).toBe(false);
    expect((await post(url)).status).toBe(404);
  });

  test('keeps its URL when its member saves it again, and shows it to nobody else', async () => {
    const { url } = await save('kept', 'true', { trigger: true });
    expect((await save(' Kept ', 'false', { trigger: true })).url).toBe(url);
    expect((await ada.agent.call('list_jobs')).text).not.toContain('/triggers/');
    const { agent: reader } = await (await addPerson(berth, 'owner')).connect({ readOnly: true });
    expect((await reader.call('list_jobs')).text).toContain('/triggers/[hidden]');
    await save('kept', 'true');
    expect((await save('kept', 'true', { trigger: true })).url).not.toBe(url);
    expect((await post(url)).status).toBe(404);
    const { url: renewed } = await save('kept', 'true', { trigger: true });
    const taken = await ada.agent.call('save_job', { name: 'kept', command: 'true', trigger: true });
    expect(taken.text).toContain('earlier URL no longer works');
    expect([(await post(renewed)).status, (await post(taken.data.url)).status]).toEqual([404, 202]);
  });
});

describe('a run', () => {
  test('that fails shows its masked output, also while the workspace is stopped', async () => {
    await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-stored-value', workspaces: [workspace] });
    await save('broken', 'echo "bad key $KEY" >&2; exit 2', { run_now: true });
    await ended('broken');
    await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace });
    expect(await ended('broken')).toMatchObject({
      status: 'failed',
      outcome: 'exit code 2',
      log: 'bad key [masked:KEY]\n',
    });
    expect((await berth.call('list_jobs')).text).toMatch(
      /failed \(request\): exit code 2.*\n.*\nbad key \[masked:KEY]/,
    );
  });

  test('is killed at its time limit, and can be cancelled', async () => {
    await save('slow', waitingFor('never'), { timeout_ms: 200, run_now: true });
    expect(await ended('slow')).toMatchObject({ status: 'failed', outcome: expect.stringContaining('timed out') });
    await save('slow', waitingFor('never'), { run_now: true });
    const [{ id, processId }, queued] = [await running('slow'), await start('slow')];
    for (const each of [queued.id, id]) await berth.api('DELETE', RUN, { workspace, name: 'slow', id: each });
    await ended('slow', 3);
    expect((await runs('slow')).map(({ status }) => status)).toEqual(['failed', 'cancelled', 'cancelled']);
    expect(await isAlive(processId)).toBe(false);
  });

  test('outlives an orderly restart, and is not repeated when its workspace is stopped', async () => {
    await save('long', `echo once >> long; ${waitingFor('never')}`, { run_now: true });
    const { processId } = await running('long');
    await berth.restart('SIGTERM');
    expect([await isAlive(processId), (await running('long')).processId]).toEqual([true, processId]);
    await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace });
    expect((await ended('long')).status).not.toBe('succeeded');
    expect(berth.read('long')).toBe('once\n');
  });

  test('that comes due again and again behind a slow one waits once, and finds its input empty', async () => {
    await save('behind', `wc -c < "$BERTH_JOB_INPUT"; ${waitingFor('caught-up')}`, { cron: '@yearly', run_now: true });
    await running('behind');
    for (const _time of [1, 2]) {
      await berth.stop();
      moveNextTime(berth, 'behind', -1);
      await berth.start();
    }
    expect((await runs('behind')).map(({ status }) => status)).toEqual(['running', 'queued']);
    berth.write({ 'caught-up': '' });
    expect(await ended('behind', 2)).toMatchObject({ cause: 'schedule', status: 'succeeded', log: '0\n' });
  });

  test('is kept among the latest 50', async () => {
    await save('many', 'true');
    await pause();
    const ids: string[] = [];
    for (let count = 0; count < 52; count++) {
      const { id } = await start('many');
      await berth.api('DELETE', RUN, { workspace, name: 'many', id });
      ids.push(id);
    }
    await ended('many');
    await resume();
    expect((await runs('many')).map(({ id }) => id)).toEqual(ids.slice(2));
  });

  test('waits out a pause, across a kill', async () => {
    const { url } = await save('paused', 'echo ran >> paused', { trigger: true });
    await pause();
    expect((await post(url)).status).toBe(202);
    await berth.restart();
    await until(async () => (await runs('paused'))[0]!.outcome?.includes('has paused agents'));
    expect(exists('paused')).toBe(false);
    await resume();
    await ended('paused');
    expect(berth.read('paused')).toBe('ran\n');
  });

  test('passes the policy as a command does, and can be always allowed', async () => {
    expect((await berth.fail('save_job', { name: 'denied', command: 'ls; shred x' })).code).toBe('E_DENIED');
    await expect(berth.api('PUT', JOB, { workspace, name: 'denied', command: 'shred x' })).rejects.toThrow('not saved');
    await save('denied', 'mkdir forbidden');
    await berth.api('PATCH', '/api/policy', { workspace, changes: { rules: [{ tier: 'deny', command: 'mkdir' }] } });
    await start('denied');
    expect([(await ended('denied')).outcome, exists('forbidden')]).toEqual([expect.stringContaining('forbids'), false]);
    await berth.api('PATCH', '/api/policy', { workspace, changes: { rules: null } });

    const waiting = (summary: string) =>
      until(async () => (await berth.api('GET', '/api/approvals')).approvals.find((each) => each.summary === summary));
    await save('asked', 'touch approved first', { run_now: true });
    await waiting('touch approved first');
    expect((await save('asked', 'touch approved')).notes).toEqual([expect.stringContaining('wait for a person')]);
    const { id } = await waiting('touch approved');
    expect(exists('approved')).toBe(false);
    await berth.api('POST', '/api/approvals/:id', { id, decision: 'always' });
    await start('asked');
    await ended('asked', 2);
    expect([(await runs('asked')).map(({ status }) => status), exists('first')]).toEqual([
      ['succeeded', 'succeeded'],
      false,
    ]);
  });
});

describe('a job', () => {
  test('ends with the token that saved it, and says so once', async () => {
    const { agent, tokenId } = await ada.connect();
    const job = { name: 'revoked', command: waitingFor('never'), trigger: true, cron: '@yearly', run_now: true };
    const { url } = (await agent.call('save_job', job)).data;
    const { processId } = await running('revoked');
    await ada.api('DELETE', '/api/tokens/:id', { id: tokenId });
    expect((await ended('revoked')).outcome).toContain('credential that saved this job has ended');
    expect([await isAlive(processId), (await post(url)).status]).toEqual([false, 404]);
    await expect(start('revoked')).rejects.toThrow('Save the job again');
    await berth.stop();
    moveNextTime(berth, 'revoked', -1);
    await berth.start();
    expect(await runs('revoked')).toHaveLength(1);
    await ada.agent.call('save_job', { ...job, run_now: false });
    expect((await post(url)).status).toBe(404);
  });

  test('is not saved by an agent until a pause ends', async () => {
    const isSaved = async () =>
      (await berth.api('GET', '/api/workspaces/:workspace/jobs', { workspace })).jobs.some(
        ({ name }) => name === 'held',
      );
    await pause();
    const saving = save('held', 'true');
    await until(async () => JSON.stringify(await berth.api('GET', ACTIVITY, { workspace })).includes('has paused'));
    expect(await isSaved()).toBe(false);
    await resume();
    await saving;
    expect(await isSaved()).toBe(true);
  });

  test('ends when its token loses the workspace', async () => {
    await ada.agent.call('create_workspace', { name: 'elsewhere' });
    const { agent, tokenId } = await ada.connect();
    const job = { workspace, name: 'narrowed', command: waitingFor('never'), trigger: true, run_now: true };
    const { url } = (await agent.call('save_job', job)).data;
    const { processId } = await running('narrowed');
    await ada.api('PATCH', '/api/tokens/:id', { id: tokenId, scope: { workspaces: ['elsewhere'] } });
    expect((await ended('narrowed')).outcome).toContain('may no longer run commands here');
    expect([await isAlive(processId), (await post(url)).status]).toEqual([false, 404]);
  });

  test('that a person saved ends with their admin token, or their role', async () => {
    const bo = await addPerson(berth, 'bo');
    const admin = await berth.api('POST', '/api/tokens', { name: 'script', kind: 'admin' });
    const byToken = await fetch(`${berth.url}/api/workspaces/default/jobs/scripted`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${admin.secret}`, 'content-type': 'application/json' },
      body: JSON.stringify({ command: 'true', trigger: true }),
    });
    const urls = [
      (await byToken.json()).url,
      (await bo.api('PUT', JOB, { workspace, name: 'bo', command: 'true', trigger: true })).url,
    ];
    for (const url of urls) expect((await post(url)).status).toBe(202);
    for (const name of ['scripted', 'bo']) expect((await ended(name)).status).toBe('succeeded');
    await berth.api('DELETE', '/api/tokens/:id', { id: admin.id });
    await berth.api('PATCH', '/api/members/:member', { member: 'bo', role: 'viewer' });
    for (const url of urls) expect((await post(url)).status).toBe(404);
    await expect(bo.api('POST', RUNS, { workspace, name: 'kept' })).rejects.toMatchObject({ status: 403 });
  });

  test('sleeps while its workspace is deleted, and is not inherited by another of that name', async () => {
    await berth.call('create_workspace', { name: 'brief' });
    const saved = await berth.call('save_job', { workspace: 'brief', name: 'a', command: 'true', trigger: true });
    expect(saved.text).toContain('its jobs end with it');
    await berth.api('DELETE', '/api/workspaces/:workspace', { workspace: 'brief' });
    await berth.call('create_workspace', { name: 'brief' });
    expect((await post(saved.data.url)).status).toBe(404);
    expect((await berth.call('list_jobs', { workspace: 'brief' })).text).toContain('no jobs');
  });

  test.each([
    [{ cron: 'nightly' }, /five fields/],
    [{ cron: '@daily', timezone: 'PST' }, /IANA/],
    [{ timezone: 'UTC' }, /Give cron too/],
    [{ name: 'a/b' }, /letters, digits/],
    [{ publish: 'a.md' }, /both or neither/],
    [{ command: 'x'.repeat(16_001) }, /in a script/],
  ])('is not saved with bad input, and the one before stays (%#)', async (fields, message) => {
    await save('sound', 'true');
    expect((await berth.fail('save_job', { name: 'sound', command: 'false', ...fields })).message).toMatch(message);
    expect((await berth.call('list_jobs')).data.jobs.find(({ name }) => name === 'sound')!.command).toBe('true');
  });

  test('is saved, run, read and deleted from the command line', async () => {
    const saved = await berth.cli(
      'job',
      'save',
      'cli',
      'echo hello; exit 4',
      '--cron',
      '0 6 * * 1',
      '--timezone',
      'Asia/Tokyo',
      '--trigger',
    );
    expect(saved.stdout).toMatch(/next at .*T21:00.*\n.*\/triggers\/link_/);
    expect(await berth.cli('job', 'run', 'cli', '--wait')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/^hello\n.*exit code 4/),
    });
    expect((await berth.cli('job', 'log', 'cli')).stdout).toContain('hello');
    expect((await berth.cli('job')).stdout).toMatch(/cli +0 6 \* \* 1 \(Asia\/Tokyo\).* failed/);
    await berth.cli('job', 'delete', 'cli');
    expect((await berth.cli('job', 'runs', 'cli')).stderr).toContain('has no job "cli"');
  });
});
