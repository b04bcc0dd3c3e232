import { type ChildProcess, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Installation, ORIGIN_HOST } from './installation.ts';

/** It answers with a digest of the credential, which the broker does not turn back. It ends with its input. */
const ORIGIN = `
  const origin = require('http').createServer(({ headers }, reply) =>
    reply.end(require('crypto').hash('sha256', headers.authorization ?? '')));
  origin.listen(0, '127.0.0.1', () => console.log(origin.address().port));
  process.stdin.resume().on('end', process.exit);`;
const VALUE = 'value-of-the-brokered-secret';

/** Every request here is for a server that these tests start beside Berth's. */
export function network(berth: Installation) {
  let origin: ChildProcess;
  let host = '';
  const status = (url: string) =>
    berth.agent.call('run_terminal_command', { command: `curl -sS -o /dev/null -w '%{http_code}' ${url}` });

  beforeAll(async () => {
    const [program, ...args] = berth.besideServer('node', '-e', ORIGIN);
    origin = spawn(program!, args, { env: berth.kubectl.env, stdio: ['pipe', 'pipe', 'inherit'] });
    host = `${ORIGIN_HOST}:${Number(String(await once(origin.stdout!, 'data')))}`;
  });
  afterAll(() => void origin.stdin!.end());

  test('the proxy refuses a private host, and reaches it once an owner allows that', async () => {
    const { data, text } = await status(`http://${host}`);
    expect([data.stdout, text]).toEqual(['403', expect.stringContaining(`Berth refused ${host}`)]);
    await berth.api('POST', '/api/network/rules', { host, private: true, workspace: 'default' });
    expect((await status(`http://${host}`)).data.stdout).toBe('200');
  });

  test("a brokered secret reaches its host and not the pod, which trusts the broker's certificate", async () => {
    await berth.api('POST', '/api/network/rules', { host, private: true, workspace: 'default' });
    await berth.api('PUT', '/api/secrets/KEY', {
      value: VALUE,
      workspaces: ['default'],
      hosts: [host],
      allowHttp: true,
    });
    expect(await berth.agent.sh('echo "$KEY"')).toMatch(/^berth_placeholder_/);
    const digest = await berth.agent.sh(`curl -sS -H "Authorization: Bearer $KEY" http://${host}`);
    expect(digest).toBe(hash('sha256', `Bearer ${VALUE}`));
    // The origin speaks no TLS, so this answer is the broker's own.
    expect((await status(`https://${host}`)).data).toMatchObject({ stdout: '502', exitCode: 0 });
    await berth.api('DELETE', '/api/secrets/KEY');
  });
}
