import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { Berth as Client } from '../../client/index.ts';
import { changeDatabase } from '../auth/oauth-client.ts';
import { freePort } from '../deploy/free-port.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import type { Laptop } from './laptop.ts';
import { laptopOf, runningIn, scriptOf, startShouter } from './support.ts';

const berth = useBerth();
const SECRET = 'a-stored-secret-0123456789';
let laptop: Laptop;
let token: string;

beforeAll(async () => {
  await addPerson(berth, 'ann');
  ({ laptop, secret: token } = await scriptOf(berth, 'ann'));
  await berth.cliWithInput(SECRET, 'secret', 'set', 'API_KEY', '--workspace', 'default');
});

const exec = (...words: string[]) => laptop.start('berth', 'exec', 'default', '--', ...words);
const nothingRuns = () => expect.poll(() => runningIn(berth)).toEqual([]);

describe('berth exec', () => {
  test('carries input, output and errors byte for byte, and exits with the code', async () => {
    const input = Buffer.concat([randomBytes(24 * 2 ** 20), Buffer.from(SECRET)]);
    const { exitCode, bytes, stderr } = await exec('cat; printf "a\\r\\nb" >&2; exit 42').finish(input);
    expect([exitCode, bytes.equals(input), stderr]).toEqual([42, true, 'a\r\nb']);
  });

  test('gives a program its arguments exactly', async () => {
    const workspace = new Client({ url: berth.url, token }).workspace('default');
    const word = fc.string({ unit: fc.constantFrom(...' \n\t\'"\\$`*?~#=;&|<>(){}[]!-aé😀') });
    const words = fc.sample(word, { numRuns: 300, seed: 1 });
    const { stdout } = await workspace.exec(['printf', '%s\\0', ...words]);
    expect(stdout.split('\0').slice(0, -1)).toEqual(words);
  });

  test('takes a folder and variables, and works on the server too', async () => {
    berth.write({ 'sub/file': '' });
    const args = ['exec', 'default', '--cwd', 'sub', '-e', 'A=b=c', '-e', 'HOME', '--', 'ls; echo $A $HOME'];
    expect(await berth.cli(...args)).toEqual({ exitCode: 0, stdout: `file\nb=c ${berth.dir}\n`, stderr: '' });
  });

  test('passes signals, also while its input is not being read', async () => {
    const trapping = exec('trap "echo got it; exit 5" INT; echo up; while :; do sleep 1; done');
    trapping.child.stdin.write(Buffer.alloc(32 * 2 ** 20));
    await trapping.says(/up/);
    trapping.child.kill('SIGINT');
    expect(await trapping.ended).toMatchObject({ exitCode: 5, stdout: 'up\ngot it\n' });

    const plain = exec('echo up; sleep 600');
    await plain.says(/up/);
    plain.child.kill('SIGTERM');
    expect((await plain.ended).exitCode).toBe(143);
  });

  test('ends with its command, even if that leaves input unread and a server behind', async () => {
    const running = exec('sleep 602 & head -c 3');
    running.child.stdin.write(Buffer.alloc(16 * 2 ** 20, 'x'));
    expect(await running.ended).toMatchObject({ exitCode: 0, stdout: 'xxx' });
    const [left] = await runningIn(berth);
    await berth.call('stop_background_process', { id: left!.id });
  });

  test('stops the command when the client dies or its reader leaves', async () => {
    const killed = exec('echo up; sleep 600');
    await killed.says(/up/);
    killed.child.kill('SIGKILL');
    await nothingRuns();
    const flooding = exec('yes');
    flooding.child.stdout.once('data', () => flooding.child.stdout.destroy());
    expect(await flooding.ended).toMatchObject({ exitCode: 141, stderr: '' });
    await nothingRuns();
  });

  test('is cut when its token expires, and stops a command whose input is backed up', async () => {
    const { id, secret, laptop: script } = await scriptOf(berth, 'ann');
    const running = script.start('berth', 'exec', 'default', '--', 'echo up; sleep 600');
    running.child.stdin.write(Buffer.alloc(32 * 2 ** 20));
    await running.says(/up/);
    changeDatabase(berth, 'UPDATE tokens SET expires_at = ? WHERE id = ?', Date.now(), id);
    expect(await running.ended).toMatchObject({ exitCode: 255, stderr: expect.stringContaining('was cut') });
    await nothingRuns();
    expect(JSON.stringify(berth.auditEntries())).not.toContain(secret);
  });

  test('says why it did not run, with an exit code of its own', async () => {
    const failure = async (machine: Laptop, ...args: string[]) => {
      const { exitCode, stderr } = await machine.run('berth', 'exec', ...args);
      return `${exitCode} ${stderr}`;
    };
    expect(await failure(laptop, 'nowhere', '--', 'true')).toBe(
      '255 berth: There is no workspace "nowhere" for you.\n',
    );
    expect(await failure(laptop, 'default', '--cwd', 'missing', '--', 'true')).toMatch(/^255 berth: .*missing/);
    expect(await failure(laptop, 'default', '--', 'x'.repeat(40_000))).toMatch(/^255 .*32 KB/);
    const agent = laptopOf(berth, 'agent', { BERTH_URL: berth.url, BERTH_API_TOKEN: berth.token });
    expect(await failure(agent, 'default', '--', 'true')).toMatch(/^255 .*An agent's token does not work here/);
  });

  test('is audited, without secrets', async () => {
    await laptop.run('berth', 'exec', 'default', '-e', 'PLAIN=hidden-value', '--', `: ${SECRET}; exit 3`);
    expect(berth.auditEntries().findLast(({ event }) => event === 'exec')).toMatchObject({
      member: 'ann',
      workspace: 'default',
      input: { command: ': [masked:API_KEY]; exit 3', env: ['PLAIN'] },
      detail: 'ended with 3',
    });
  });
});

describe('the plain route', () => {
  const post = (body: object, signal?: AbortSignal, secret = token) =>
    fetch(`${berth.url}/api/workspaces/default/exec`, {
      method: 'POST',
      headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal,
    }).then((response) => response.json());

  test('answers with the text of a command, masked', async () => {
    expect(await post({ command: 'cat; echo $API_KEY >&2; exit 2', stdin: 'é' })).toMatchObject({
      exitCode: 2,
      stdout: 'é',
      stderr: '[masked:API_KEY]\n',
    });
  });

  test('stops a command at its time limit, or when the request is dropped', async () => {
    expect(await post({ command: 'sleep 600', timeoutSeconds: 0.2 })).toMatchObject({ timedOut: true, exitCode: null });
    const drop = new AbortController();
    post({ command: 'sleep 600' }, drop.signal).catch(() => {});
    await expect.poll(() => runningIn(berth)).toHaveLength(1);
    drop.abort();
    await nothingRuns();
  });

  test('stops a command when its token is revoked', async () => {
    const { id, secret } = await scriptOf(berth, 'ann');
    const cut = expect(post({ command: 'sleep 600' }, undefined, secret)).rejects.toThrow();
    await expect.poll(() => runningIn(berth)).toHaveLength(1);
    await berth.api('DELETE', '/api/tokens/:id', { id });
    await cut;
    await nothingRuns();
  });
});

describe('berth forward', () => {
  test('brings a port here, for many connections, each way ending by itself', async () => {
    const { id, laptop: script } = await scriptOf(berth, 'ann');
    const remote = await freePort();
    const forwarding = script.start('berth', 'forward', 'default', `0:${remote}`);
    const port = Number((await forwarding.says(/127\.0\.0\.1:(\d+) -> default/))[1]);
    await expect(text(connect(port, '127.0.0.1'))).rejects.toThrow(/ECONNRESET/);
    await forwarding.says(/No process of this workspace listens on port/);

    const stop = await startShouter(berth, remote);
    const words = Array.from({ length: 20 }, (_, index) => `word ${index}`);
    expect(await Promise.all(words.map((word) => text(connect(port, '127.0.0.1').end(word))))).toEqual(
      words.map((word) => word.toUpperCase()),
    );
    const answer = await buffer(connect(port, '127.0.0.1').end(Buffer.alloc(20 * 2 ** 20, 'a')));
    expect(answer.equals(Buffer.alloc(20 * 2 ** 20, 'A'))).toBe(true);
    expect((await script.run('berth', 'forward', 'default', `${port}:${remote}`)).stderr).toMatch(/Choose another/);

    const before = berth.auditEntries().length;
    const open = connect(port, '127.0.0.1').resume();
    const reset = once(open, 'error');
    await expect
      .poll(() =>
        berth
          .auditEntries()
          .slice(before)
          .map(({ event }) => event),
      )
      .toContain('forward.started');
    await berth.api('DELETE', '/api/tokens/:id', { id });
    expect(await forwarding.ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('was cut') });
    await reset;
    await stop();
  });
});
