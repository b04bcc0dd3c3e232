import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemNetwork } from '../../server/lib/network/system-network.ts';
import { upstreamProxyFor } from '../../server/lib/network/upstream-proxy.ts';
import { ownBerth, useBerth } from '../support/berth.ts';
import { listen, TEST_RESOLVER } from '../support/loopback.ts';
import { addPerson } from '../support/people.ts';
import { findProgram, needs } from '../support/programs.ts';
import { lookups, useOrigin } from './support.ts';

const origin = useOrigin();
const workspaces = {
  listed: {
    network: 'allowlist',
    allow_hosts: ['*.Listed.test', 'gone.example'],
    private_hosts: 'origin.test',
    members: [],
  },
  offline: { network: 'none', private_hosts: ['origin.test'] },
  noisy: { network: 'allowlist' },
};
const berth = useBerth({ env: TEST_RESOLVER, config: { workspaces } });
const fenced = needs('bwrap', 'curl');

function get(host: string, workspace = 'default', options = '') {
  return berth.call('run_terminal_command', {
    command: `curl -sS ${options} http://${host}:${origin.port}/`,
    workspace,
  });
}

describe('refusals', () => {
  fenced('the default is public, which refuses a private address and says so everywhere', async () => {
    expect((await berth.call('workspace_info')).data.network).toBe('public');
    const named = new RegExp(`nas\\.test:${origin.port}.*private_hosts`);
    // Through a tunnel curl prints only the status, so the notice is all that the agent has.
    const { text, data } = await get('nas.test', 'default', '--proxytunnel');
    expect(text).toMatch(named);
    expect(data.notices).toEqual([expect.stringMatching(named)]);
    expect((await berth.call('run_terminal_command', { command: 'true' })).data.notices).toBeUndefined();
    expect((await get('nas.test')).data.stdout).toMatch(named);
    const logged = berth.auditEntries().filter(({ event }) => event === 'network.refused');
    expect(logged).toMatchObject([{ workspace: 'default', detail: expect.stringMatching(named) }]);
    expect(origin.hosts).toEqual([]);
  });

  fenced("the server's loopback is out of reach, by the proxy and around it", async () => {
    for (const host of ['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]'])
      expect((await get(host, 'default', '--noproxy ""')).data.stdout).toContain('Berth refused');
    expect((await get('127.0.0.1')).data.exitCode).toBe(7);
    expect(origin.hosts).toEqual([]);
  });

  fenced('an allowlist refuses other names without looking them up, and a listed name that is private', async () => {
    expect((await get('origin.test', 'listed')).data.stdout).toBe('hello');
    expect((await get('other.test', 'listed')).text).toMatch(/other\.test.*allow_hosts/);
    expect((await get('a.listed.test', 'listed')).text).toMatch(/a\.listed\.test.*private_hosts/);
    expect((await get('gone.example', 'listed')).text).toMatch(/gone\.example.*does not resolve/);
    expect(lookups(berth)).not.toContain('other.test');
    expect(lookups(berth).filter((host) => host === 'origin.test')).toHaveLength(1);
  });

  fenced('a redirect is checked like any other request', async () => {
    const command = `curl -sSL '${origin.http}/redirect?to=http://inner.test:${origin.port}/'`;
    expect(await berth.sh(command, { workspace: 'listed' })).toContain('Berth refused inner.test');
  });

  fenced('none has no proxy at all', async () => {
    expect((await get('origin.test', 'offline', '-x 127.0.0.1:13128')).data.exitCode).toBe(7);
  });

  fenced('a flood of refusals leaves a bounded trace', async () => {
    const { data } = await get('host[1-150].test', 'noisy', '-o /dev/null');
    expect(data.notices).toHaveLength(6);
    expect(
      berth.auditEntries().filter((each) => each.event === 'network.refused' && each.workspace === 'noisy'),
    ).toHaveLength(61);
  });

  needs('bwrap', 'git')('a clone that is refused says why', async () => {
    const { text } = await berth.attempt('create_workspace', { name: 'clone', git_url: 'https://git.test/app.git' });
    expect(text).toMatch(/Berth refused git\.test:443/);
  });
});

describe('allowing a host', () => {
  fenced('takes one request, holds for that workspace and port, and can be revoked', async () => {
    await get('click.test');
    const [refused] = (await berth.api('GET', '/api/network/refused', { workspace: 'default' })).refused;
    expect(refused).toMatchObject({ host: `click.test:${origin.port}`, reason: 'private', count: 1 });
    const rule = await berth.api('POST', '/api/network/rules', refused.allow);
    expect((await get('click.test')).data.stdout).toBe('hello');
    expect((await berth.cli('network', '--workspace', 'default')).stdout).not.toContain('click.test');
    expect((await get('click.test', 'listed')).data.stdout).toContain('Berth refused');

    const command = `curl -sN http://click.test:${origin.port}/hold`;
    const { data } = await berth.call('start_background_process', { command, wait_for: 'held' });
    expect((await berth.cli('network', 'revoke', rule.id)).exitCode).toBe(0);
    expect(
      (await berth.call('read_process_output', { id: data.id, wait_ms: 20_000, wait_for: 'never' })).data.status,
    ).toBe('exited');
    expect((await get('click.test')).data.stdout).toContain('Berth refused');
  });

  fenced('works from the command line for every workspace, and names a host that it cannot read', async () => {
    expect((await berth.cli('network', 'allow', 'https://CLI.test/path', '--private')).stdout).toContain('cli.test');
    expect((await get('cli.test', 'listed')).data.stdout).toBe('hello');
    expect((await berth.cli('network', 'rules')).stdout).toMatch(/cli\.test +yes +\(all\)/);
    expect(await berth.cli('network', 'allow', '*')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('example.com'),
    });
  });

  fenced('is for owners, and members see only their own workspaces', async () => {
    const member = await addPerson(berth, 'member', 'member');
    await expect(member.api('POST', '/api/network/rules', { host: 'a.test' })).rejects.toThrow();
    const { refused } = await member.api('GET', '/api/network/refused');
    expect(new Set(refused.map((each: any) => each.workspace))).toEqual(new Set(['default', 'noisy']));
  });
});

describe("the server's upstream proxy", () => {
  /** Whatever it is asked for, it connects to the origin on loopback. */
  async function upstream() {
    const asked: string[] = [];
    const server = createServer().on('connect', ({ url, headers }, client) => {
      asked.push(url!);
      client.on('error', () => {});
      if (headers['proxy-authorization'] !== `Basic ${btoa('user:p@ss')}`) return client.end('HTTP/1.1 407 No\r\n\r\n');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(connect(origin.port, '127.0.0.1').on('error', () => {})).pipe(client);
    });
    onTestFinished(() => void server.close());
    return { asked, address: `127.0.0.1:${await listen(server)}` };
  }

  test('is given the checked address, and its refusal is named', async () => {
    const { asked, address } = await upstream();
    // 127.0.0.1 would bypass the proxy. 0.0.0.0 does not, and is still this machine should the proxy be missed.
    const dial = (HTTPS_PROXY: string) =>
      systemNetwork({ HTTPS_PROXY, NO_PROXY: [], BERTH_PROXY_BY_NAME: false }).dial(
        { host: 'site.test', port: origin.port },
        ['0.0.0.0'],
        AbortSignal.timeout(20_000),
      );
    (await dial(`http://user:p%40ss@${address}`)).destroy();
    await expect(dial(`http://${address}`)).rejects.toThrow('answered 407');
    expect(asked).toEqual([`0.0.0.0:${origin.port}`, `0.0.0.0:${origin.port}`]);
  });

  fenced('can be trusted with names that only it resolves, and stays unknown to the workspace', async () => {
    const { asked, address } = await upstream();
    const own = await ownBerth({
      env: { ...TEST_RESOLVER, HTTPS_PROXY: `user:p%40ss@${address}`, BERTH_PROXY_BY_NAME: 'true' },
    }).open();
    expect(await own.sh('curl -sS http://far.example/')).toBe('hello');
    expect(await own.sh(`curl -sS http://near.test:${origin.port}/`)).toContain('Berth refused');
    expect(await own.sh('env')).not.toContain(address);
    expect(asked).toEqual(['far.example:80']);
  });

  test.each([
    ['corp.test', 'corp.test', true],
    ['.corp.test', 'a.corp.test', true],
    ['corp.test', 'notcorp.test', false],
    ['corp.test:8443', 'corp.test', false],
    ['10.0.0.0/8', 'any.test', true],
    ['*', 'any.test', true],
  ])('NO_PROXY=%s and %s: bypassed is %s', (entry, host, isBypassed) => {
    const settings = { HTTPS_PROXY: 'http://proxy.test', NO_PROXY: [entry], BERTH_PROXY_BY_NAME: false };
    expect(upstreamProxyFor(settings, { host, port: 443 }, ['10.1.1.1']) === undefined).toBe(isBypassed);
  });
});

describe('without bubblewrap', () => {
  function bare(env = {}) {
    const own = ownBerth({ env: { BERTH_POLICY: 'autonomous', ...env } });
    own.env.PATH = join(own.dir, 'bin');
    mkdirSync(own.env.PATH);
    for (const program of ['bash', 'sh', 'env', 'mkfifo'])
      symlinkSync(findProgram(program)!, join(own.env.PATH, program));
    return own;
  }

  test('the default starts, and claims no fence', async () => {
    const own = await bare().open();
    expect(own.output).toContain('NOT FENCED');
    expect((await own.call('workspace_info')).data.network).toBe('full');
    expect(await own.sh('echo "[$HTTPS_PROXY]"')).toBe('[]\n');
  });

  test('a stricter mode stops the start', async () => {
    await expect(bare({ BERTH_NETWORK: 'allowlist' }).start()).rejects.toThrow('cannot be enforced');
  });
});
