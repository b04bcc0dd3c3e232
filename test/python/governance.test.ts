import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { checkpoints } from '../history/support.ts';
import { ask, finished, outcome } from '../policy/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { run, withPython as test } from './support.ts';

const noPush = { tier: 'deny', command: 'git push', tool: 'run_terminal_command' };
const policies = {
  denied: { tools: { run_terminal_command: 'deny' } },
  off: { groups: { processes: 'off' } },
  careful: { preset: 'careful', rules: [{ tier: 'open', command: '*' }] },
  ruled: { rules: [noPush] },
  trusted: { tools: { run_code: 'open' }, rules: [noPush, { tier: 'deny', path: ['.env', 'secrets'] }] },
  pythonless: { tools: { run_code: 'open' }, rules: [{ tier: 'deny', command: 'python3' }] },
};
const workspaces = Object.fromEntries(Object.entries(policies).map(([name, policy]) => [name, { policy }]));
const berth = useBerth({ env: { BERTH_CALL_WAIT_MS: '1000' }, config: { workspaces } });
const py = (code: string, more?: object) => run(berth, code, more);
const attempt = (workspace: string, code: string) => finished(berth.agent, 'run_code', { workspace, code });
const decide = (id: string, decision: 'always' | 'refuse') => berth.api('POST', '/api/approvals/:id', { id, decision });

describe('policy', () => {
  test('that refuses commands refuses code, even if a wider layer opens it', async () => {
    expect(await attempt('denied', '1')).toMatchObject({
      code: 'E_DENIED',
      message: expect.stringContaining('as for run_terminal_command'),
    });
    expect((await attempt('off', '1')).code).toBe('E_DISABLED');
    await berth.cli('policy', 'tool', 'run_code', 'open');
    expect((await berth.api('GET', '/api/policy')).tools).toContainEqual(
      expect.objectContaining({ name: 'run_code', tier: 'open' }),
    );
    expect((await attempt('denied', '1')).code).toBe('E_DENIED');
    expect((await berth.cli('policy', 'tool', 'run_code', 'default')).exitCode).toBe(0);
  });

  test('opens no code by a command rule, shows it for approval, and always allows only that code', async () => {
    const { task, approval } = await ask(berth, 'run_code', { workspace: 'careful', code: 'abs' });
    expect((await berth.api('GET', '/api/approvals/:id', { id: approval!.id })).preview?.text).toBe('abs');
    await decide(approval!.id, 'always');
    expect((await outcome(berth.agent, task)).text).toContain('function abs');
    expect((await attempt('careful', 'abs')).status).toBe('ok');
    await decide((await ask(berth, 'run_code', { workspace: 'careful', code: 'max' })).approval!.id, 'refuse');
  });

  test('with a command rule has a person decide on code that the rule cannot see into', async () => {
    const { task, approval } = await ask(berth, 'run_code', { workspace: 'ruled', code: 'publish()' });
    expect(JSON.stringify(approval)).toContain('cannot see into code');
    await decide(approval!.id, 'refuse');
    expect((await outcome(berth.agent, task)).data.status).toBe('failed');
  });

  test('applies rules to the commands and paths that code names, also where the tool is open', async () => {
    for (const workspace of ['ruled', 'trusted'])
      for (const code of [
        '!git push',
        'os.system("cd a && git push")',
        "subprocess.run(['git','push'])",
        '%%bash\ngit push',
      ])
        expect((await attempt(workspace, code)).message, code).toContain('forbids "git push"');
    for (const code of ['open(".env").read()', '!cat .env', 'os.system("cat /workspace/.env")'])
      expect((await attempt('trusted', code)).code, code).toBe('E_DENIED');
    expect((await attempt('pythonless', '1')).code).toBe('E_DENIED');
    expect((await attempt('trusted', 'import secrets\n1 + 1')).value).toBe('2');
  });
});

test('a secret is masked in output, values, tables and tracebacks, and follows its changes', async () => {
  const [value, mask] = ['Zq8xLm3vT9kWp2Rd7Hs5Yb4Nc6Jf1Gt0'.repeat(3), '[masked:API_KEY]'];
  await py('import os, pandas');
  await berth.api('PUT', '/api/secrets/:name', { name: 'API_KEY', value, workspaces: ['default'] });
  const shown = await py('key = os.environ["API_KEY"]\nprint(key)\npandas.DataFrame([key])');
  expect([shown.output, shown.value]).toEqual([`${mask}\n`, expect.stringContaining(mask)]);
  const failed = await py('raise ValueError(key)');
  expect(failed.error).toContain(`ValueError: ${mask}`);
  expect((await berth.fail('run_code', { code: `key = "${mask}"` })).code).toBe('E_INVALID_ARGUMENT');
  await berth.cli('secret', 'remove', 'API_KEY');
  const later = await py('"API_KEY" in os.environ, key');
  expect(later.value).toBe(`(False, '${mask}')`);
  const log = await berth.call('read_process_output', { id: later.processId });
  expect(JSON.stringify([shown, failed, later, log, berth.auditEntries()])).not.toContain(value.slice(0, 8));
}, 120_000);

test('a checkpoint comes before each call, so that what code destroys can be restored', async () => {
  await py('open("work.txt", "w").write("precious")\ndef tidy(): os.remove("work.txt")');
  await py('tidy()');
  expect(existsSync(join(berth.files, 'work.txt'))).toBe(false);
  const { id } = (await checkpoints(berth)).find(({ label }) => label.startsWith('Before run_code'));
  await finished(berth.agent, 'restore_checkpoint', { id });
  expect(berth.read('work.txt')).toBe('precious');
  expect((await py('tidy.__name__')).value).toBe("'tidy'");
});

test('a pause holds code until it ends', async () => {
  await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'default' });
  const { data, text } = await berth.attempt('run_code', { code: 'open("resumed", "w").close()' });
  expect([text, existsSync(join(berth.files, 'resumed'))]).toEqual([expect.stringMatching(/paused/i), false]);
  await berth.api('POST', '/api/workspaces/:workspace/resume', { workspace: 'default' });
  await outcome(berth.agent, data.taskId);
  expect(existsSync(join(berth.files, 'resumed'))).toBe(true);
});

test('a viewer sees the call but runs no code, and a member has sessions of their own', async () => {
  await py('mine = "watched"');
  const [viewer, member] = [await addPerson(berth, 'vera', 'viewer'), await addPerson(berth, 'max')];
  expect(await viewer.agent.toolNames()).not.toContain('run_code');
  expect((await viewer.agent.fail('run_code', { code: '1' })).code).toBe('E_DENIED');
  const { calls } = await viewer.api('GET', '/api/workspaces/:workspace/activity', { workspace: 'default' });
  expect(JSON.stringify(calls)).toContain('watched');
  expect((await run(berth, '"mine" in dir()', { workspace: 'default' }, member.agent)).value).toBe('False');
  const { agent } = await member.connect({ groups: ['files'] }, 'narrow');
  expect((await agent.fail('run_code', { code: '1' })).code).toBe('E_DENIED');
});
