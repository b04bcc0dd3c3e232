import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, expect } from 'vitest';
import { SshKey } from '../../server/features/remote/ssh/keys.ts';
import { changeDatabase } from '../auth/oauth-client.ts';
import { freePort } from '../deploy/free-port.ts';
import { ownBerth, useBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { addPerson, type Person } from '../support/people.ts';
import { findProgram, needs } from '../support/programs.ts';
import type { Laptop } from './laptop.ts';
import { laptopBehindCaddy, laptopOf, PUBLIC_HOST, runningIn, startShouter } from './support.ts';

const berth = useBerth({
  env: { BERTH_ALLOWED_HOSTS: PUBLIC_HOST, BERTH_NETWORK: 'none', BERTH_OAUTH: 'false', BERTH_PUBLIC_TOKENS: 'false' },
  config: {
    workspaces: {
      open: { network: 'full' },
      listed: { network: 'allowlist' },
      sleepy: { idle_minutes: 0.005 },
      twin: { idle_minutes: 0.005 },
    },
    env: { GREETING: "it's\ntwo lines" },
  },
});
const PROGRAMS = ['bwrap', 'ssh', '/usr/sbin/sshd'];
const test = needs(...PROGRAMS);
const HOST = 'default.berth';

let ann: Person;
let laptop: Laptop;

async function setUp(machine: Laptop, url: string, person: Person) {
  await machine.logIn(url, person);
  await machine.output('berth', 'ssh-config');
  return machine;
}

beforeAll(async () => {
  ann = await addPerson(berth, 'ann');
  laptop = await setUp(laptopOf(berth, "ann's 100% laptop"), berth.url, ann);
});

needs(
  ...PROGRAMS,
  'caddy',
  'rsync',
)('ssh, scp, sftp, rsync, -L, forward and exec work over HTTPS through Caddy', async () => {
  const behind = await laptopBehindCaddy(berth, 'behind');
  const far = await setUp(behind.laptop, behind.url, ann);
  const command = 'whoami; pwd; echo "$GREETING"; tr a-z A-Z; echo oops >&2; exit 7';
  expect(await far.start('ssh', HOST, command).finish('quiet')).toMatchObject({
    exitCode: 7,
    stdout: "berth\n/workspace\nit's\ntwo lines\nQUIET",
    stderr: 'oops\n',
  });

  const bytes = randomBytes(12 * 2 ** 20);
  mkdirSync(join(far.home, 'tree/deep'), { recursive: true });
  writeFileSync(join(far.home, 'tree/deep/a file'), bytes);
  await far.output('scp', 'tree/deep/a file', `${HOST}:by-scp`);
  expect((await far.start('sftp', '-b', '-', HOST).finish('get by-scp by-sftp\n')).exitCode).toBe(0);
  expect(readFileSync(join(far.home, 'by-sftp')).equals(bytes)).toBe(true);
  await far.output('rsync', '-a', '-e', `ssh ${far.sshOptions.join(' ')}`, 'tree', `${HOST}:`);
  expect(readFileSync(join(berth.files, 'tree/deep/a file')).equals(bytes)).toBe(true);

  const stop = await startShouter(berth, 3000);
  const port = await freePort();
  const tunnel = far.start('ssh', '-L', `127.0.0.1:${port}:127.0.0.1:3000`, HOST, 'echo up; cat');
  await tunnel.says(/up/);
  expect(await text(connect(port, '127.0.0.1').end('hello'))).toBe('HELLO');
  expect((await tunnel.finish()).exitCode).toBe(0);

  const forwarding = far.start('berth', 'forward', 'default', '0:3000');
  const forwarded = Number((await forwarding.says(/127\.0\.0\.1:(\d+)/))[1]);
  expect(await text(connect(forwarded, '127.0.0.1').end('again'))).toBe('AGAIN');
  forwarding.child.kill('SIGINT');
  expect((await forwarding.ended).exitCode).toBe(0);
  expect((await far.start('berth', 'exec', 'default', '--', 'cat').finish(bytes)).bytes.equals(bytes)).toBe(true);
  await stop();
});

test('a terminal works in every network mode, and no port is opened for it', async () => {
  for (const name of ['default', 'listed', 'open']) {
    const session = laptop.start('ssh', '-tt', `${name}.berth`);
    session.child.stdin.write('echo "on $(tty)"\n');
    await session.says(/on \/dev\/pts\/\d+/);
    expect(await runningIn(berth, name)).toMatchObject([{ name: 'ssh (ann)', ports: [] }]);
    expect((await session.finish('exit 3\n')).exitCode).toBe(3);
  }
  expect(await laptop.output('ssh', 'listed.berth', 'echo $HTTPS_PROXY')).toMatch(/^http:/);
});

test('a connection is audited and leaves nothing behind, but for what was detached', async () => {
  await laptop.output('ssh', HOST, 'nohup sleep 601 >/dev/null 2>&1 &');
  await expect.poll(() => berth.sh('ls /dev/shm; pgrep -c sshd; pgrep -cx sleep')).toBe('0\n1\n');
  const [left] = await runningIn(berth);
  await berth.call('stop_background_process', { id: left!.id });
  const [started, ended] = berth
    .auditEntries()
    .filter(({ event, workspace }) => event.startsWith('ssh') && workspace === 'default')
    .slice(-2);
  expect(started).toMatchObject({ event: 'ssh.started', member: 'ann', address: '127.0.0.1' });
  expect(ended).toMatchObject({ event: 'ssh', callId: started!.callId, outcome: 'ok' });
});

test('it wakes a workspace and keeps it awake, also while agents are paused', async () => {
  const status = async (workspace) => (await berth.api('GET', '/api/workspaces/:workspace', { workspace })).status;
  await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'sleepy' });
  expect(await status('sleepy')).toBe('stopped');
  const session = laptop.start('ssh', 'sleepy.berth', 'echo up; cat');
  await session.says(/up/);
  // Its twin is used later, and stops for idleness all the same.
  await berth.sh('true', { workspace: 'twin' });
  await expect.poll(() => status('twin')).toBe('stopped');
  expect(await session.finish('still here')).toMatchObject({ exitCode: 0, stdout: 'up\nstill here' });
});

needs(...PROGRAMS, 'curl')("an editor's way in works, and the workspace does not expire under it", async () => {
  await ann.api('POST', '/api/workspaces', { name: 'edited' });
  // As VS Code does: a script on standard input starts a server, which is reached through SOCKS.
  const socks = `127.0.0.1:${await freePort()}`;
  const editor = laptop.start('ssh', '-T', '-D', socks, 'edited.berth');
  const server = `require('http').createServer((_, r) => r.end('editing')).listen(4000, '127.0.0.1', () => console.log('up'))`;
  editor.child.stdin.write(`node -e "${server}" &\n`);
  await editor.says(/up/);
  expect(await laptop.output('curl', '-sS', '--socks5', socks, 'http://127.0.0.1:4000/')).toBe('editing');
  await expect.poll(() => runningIn(berth, 'edited')).toMatchObject([{ ports: [4000] }]);

  const dueAt = Date.now();
  changeDatabase(
    berth,
    "UPDATE workspaces SET created_at = ?, expires_at = ? WHERE name = 'edited'",
    dueAt - 3_600_000,
    dueAt,
  );
  const described = () => berth.api('GET', '/api/workspaces/:workspace', { workspace: 'edited' });
  await expect.poll(async () => Date.parse((await described()).expiresAt!)).toBeGreaterThan(dueAt);

  await ann.api('DELETE', '/api/workspaces/:workspace', { workspace: 'edited' });
  expect(await editor.ended).toMatchObject({ exitCode: 255, stderr: expect.stringContaining('berth: ') });
});

test("a session outlasts an agent's restore, and what the person wrote can be brought back", async () => {
  await berth.call('write_text_file', { path: 'draft', content: 'by the agent\n' });
  const { id } = (await berth.call('create_checkpoint')).data;
  const session = laptop.start('ssh', HOST);
  session.child.stdin.write('echo by ann >> draft; echo saved\n');
  await session.says(/saved/);
  const { data } = await berth.call('restore_checkpoint', { id, paths: ['draft'] });
  session.child.stdin.write('cat draft; echo read\n');
  await session.says(/by the agent\nread/);
  await berth.call('restore_checkpoint', { id: data.undoId, paths: ['draft'] });
  expect((await session.finish('cat draft\n')).stdout).toMatch(/by the agent\nby ann\n$/);
});

test('it is cut when the workspace is unshared, the role is lowered or the login is revoked', async () => {
  const bob = await addPerson(berth, 'bob');
  const his = await setUp(laptopOf(berth, 'bob'), berth.url, bob);
  await ann.api('POST', '/api/workspaces', { name: 'shared', members: ['bob'] });
  const role = (role) => berth.api('PATCH', '/api/members/:member', { member: 'bob', role });
  async function cut(workspace: string, end: () => Promise<unknown>, afterwards: RegExp) {
    const session = his.start('ssh', '-tt', `${workspace}.berth`, 'echo up; sleep 600');
    await session.says(/up/);
    await end();
    expect(await session.ended).toMatchObject({ exitCode: 255, stderr: expect.stringContaining('was cut') });
    await expect.poll(() => runningIn(berth, workspace)).toEqual([]);
    expect(await his.run('ssh', `${workspace}.berth`, 'true')).toMatchObject({
      exitCode: 255,
      stderr: expect.stringMatching(afterwards),
    });
  }
  const unshare = () =>
    ann.api('DELETE', '/api/workspaces/:workspace/members/:member', { workspace: 'shared', member: 'bob' });
  await cut('shared', unshare, /no workspace "shared"/);
  await cut('default', () => role('viewer'), /needs the member role/);
  await role('member');
  const [login] = (await bob.api('GET', '/api/tokens', { kind: 'login' })).tokens;
  await cut('default', () => bob.api('DELETE', '/api/tokens/:id', { id: login!.id }), /Run `berth login http/);
});

test("the configuration wins over the person's own, which is kept, and pins the host key", async () => {
  const carol = await laptopOf(berth, 'carol').logIn(berth.url, ann);
  const own = 'Host *\r\n  ForwardAgent yes\r\n  ForwardX11 yes\r\n  StrictHostKeyChecking no\r\n';
  const [link, file] = [join(carol.home, '.ssh/config'), join(carol.home, 'dotfile')];
  mkdirSync(join(carol.home, '.ssh'));
  writeFileSync(file, own, { mode: 0o600 });
  symlinkSync(file, link);
  expect(await carol.output('berth', 'ssh-config', '--print')).toMatch(/^Host \*\.berth\n/);
  expect(readFileSync(file, 'utf8')).toBe(own);
  for (let times = 0; times < 2; times++) await carol.output('berth', 'ssh-config');
  expect(readFileSync(file, 'utf8').replace(/^Include .*\r\n/, '')).toBe(own);
  expect([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  const settingsFor = async (host: string) => (await carol.output('ssh', '-G', host)).split('\n');
  expect(await settingsFor(HOST)).toEqual(
    expect.arrayContaining(['forwardagent no', 'forwardx11 no', 'stricthostkeychecking true']),
  );
  expect(await settingsFor('other')).toContain('forwardagent yes');

  expect(await carol.run('ssh', '-o', 'HostKeyAlias=open.berth', HOST, 'true')).toMatchObject({
    exitCode: 255,
    stderr: expect.stringContaining('Host key verification failed'),
  });
  const knownHosts = join(carol.home, '.config/berth/client/known_hosts');
  writeFileSync(knownHosts, `@cert-authority *.berth ${SshKey.generate().publicLine}\n`);
  expect((await carol.run('ssh', HOST, 'true')).stderr).toContain('Run `berth ssh-config` again');
});

test('the login and the pinned key outlast a restart, which ends open connections', async () => {
  const session = laptop.start('ssh', '-tt', HOST, 'echo up; sleep 600');
  await session.says(/up/);
  await berth.restart();
  expect((await session.ended).exitCode).toBe(255);
  expect(await laptop.output('ssh', HOST, 'echo back')).toBe('back\n');
  await expect.poll(() => runningIn(berth)).toEqual([]);
});

needs(...PROGRAMS, 'gcc')('it works as uid 0 without capabilities, as under a rootless engine', async () => {
  const rootless = ownBerth({ env: { BERTH_NETWORK: 'none' } });
  const [bin, library, passwd] = ['bin', 'library.so', 'passwd'].map((name) => join(rootless.dir, name)) as string[];
  execFileSync('gcc', ['-shared', '-fPIC', '-o', library!, join(PROJECT, 'sandbox-image/rootless-sshd.c')]);
  writeFileSync(passwd!, 'berth:x:0:0::/home/berth:/bin/bash\nroot:x:0:0::/root:/usr/sbin/nologin\n');
  mkdirSync(bin!);
  // The test's own bubblewrap makes the sandbox that such an engine would.
  const script = `#!/bin/bash
for word; do case $word in 1000) word=0;; */runtime/passwd) word=${passwd};; esac; words+=("$word"); done
exec ${findProgram('bwrap')} --perms 755 --dir /run/sshd --ro-bind ${library} /opt/rootless-sshd.so "\${words[@]}"`;
  writeFileSync(join(bin!, 'bwrap'), script, { mode: 0o755 });
  rootless.env.PATH = `${bin}:${process.env.PATH}`;
  await rootless.open();
  const machine = await setUp(laptopOf(rootless, 'laptop'), rootless.url, await addPerson(rootless, 'ann'));
  const facts = 'id -u; grep CapEff /proc/self/status; tty; echo "[$LD_PRELOAD]"';
  expect(await machine.output('ssh', '-tt', HOST, facts)).toMatch(/^0\s+CapEff:\s+0+\s+\/dev\/pts\/\d+\s+\[\]/);
});
