import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { spawn as spawnOnTerminal } from 'node-pty';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { Berth as Client } from '../../client/index.ts';
import { useBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import type { Laptop } from './laptop.ts';
import { runningIn, scriptOf } from './support.ts';

const TESTS = 'echo 3 passed; echo "<ok/>" > report.xml';
const berth = useBerth({
  config: {
    templates: {
      api: { env: { PROJECT: JSON.stringify({ scripts: { test: TESTS } }) }, setup: 'echo "$PROJECT" > package.json' },
      slow: { setup: 'sleep 2; touch ready' },
      broken: { setup: 'echo no such package; exit 3' },
    },
  },
});

const guide = readFileSync(join(PROJECT, 'docs/guides/remote.md'), 'utf8');
const example = (language: string) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(guide)![1]!;
let runner: Laptop;
let token: string;
let printed: string;

beforeAll(async () => {
  execFileSync('npm', ['run', '--silent', 'build:client'], { cwd: PROJECT, stdio: 'inherit' });
  ({ laptop: runner, secret: token } = await scriptOf(berth, 'owner'));
  // With no registry to ask, the package has to be whole.
  Object.assign(runner.env, { npm_config_registry: `${berth.url}/no-registry`, npm_config_audit: 'false' });
  writeFileSync(join(runner.home, 'package.json'), '{}');
  writeFileSync(join(runner.home, 'ci.mjs'), example('js'));
  printed = await runner.output('bash', '-ec', parse(example('yaml'))[0].run);
}, 300_000);

test("the guide's script and CI step run from the package that the server hands out", async () => {
  expect(example('js').trim().split('\n').length).toBeLessThanOrEqual(10);
  expect(printed).toMatch(/^Linux$.*^3 passed$/ms);
  expect(readFileSync(join(runner.home, 'report.xml'), 'utf8')).toBe('<ok/>\n');
  expect((await berth.api('GET', '/api/deleted-workspaces')).workspaces).toMatchObject([{ template: 'api' }]);
});

test('the package stands alone, with no native module, and has the commands that need no data folder', async () => {
  const modules = join(runner.home, 'node_modules');
  expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['berth-client']);
  expect(readdirSync(modules, { recursive: true }).filter((name) => /\.(node|gyp)$/.test(String(name)))).toEqual([]);
  const program = join(modules, '.bin/berth');
  const commandsIn = (help: string) =>
    help
      .split('Commands:')[1]!
      .match(/^ {2}[\w-]+/gm)!
      .map((line) => line.trim());
  const own = commandsIn(await runner.output(program, '--help'));
  const left = commandsIn((await berth.cli('--help')).stdout).filter((name) => !own.includes(name));
  expect(left).toEqual(['serve', 'stdio', 'init', 'logs', 'backup', 'restore', 'uninstall']);
  expect((await runner.run(program, 'backup', '--json')).stderr).toContain("needs the server's data folder");
  expect(await runner.output(program, 'workspace', 'list')).toContain('default');
  await runner.output(program, 'ssh-config');
  if (existsSync('/usr/sbin/sshd')) expect(await runner.output('ssh', 'default.berth', 'pwd')).toBe('/workspace\n');
});

test("the package's other commands say what they say on the server, and its shell is a terminal", async () => {
  const program = join(runner.home, 'node_modules/.bin/berth');
  const lists = ['git', 'job', 'member', 'notices', 'notion', 'previews', 'secret', 'template'];
  for (const words of [...lists.map((name) => [name, 'list']), ['network', 'rules'], ['approvals'], ['policy']]) {
    const [here, there] = await Promise.all([runner.output(program, ...words), berth.cli(...words)]);
    expect(here, words.join(' ')).toBe(there.stdout);
  }
  expect(await runner.output(program, 'connect', 'cursor', '--no-token')).toContain(`${berth.url}/mcp`);
  expect((await runner.run(program, 'doctor')).stdout).toContain('engine');

  const shell = spawnOnTerminal(program, ['shell'], { env: runner.env });
  shell.write('test -t 0 && exit 7\r');
  expect((await new Promise<{ exitCode: number }>((resolve) => shell.onExit(resolve))).exitCode).toBe(7);
});

test("its types are the server's declarations", async () => {
  const script = `import { Berth } from 'berth-client';
const berth = new Berth();
const { workspaces } = await berth.api('GET /api/workspaces');
export const status: 'creating' | 'running' | 'stopped' = workspaces[0].status;
export const wrong: number = workspaces[0].name;
await berth.createWorkspace({ name: 'a', tmplate: 'api' });
await berth.api('GET /api/nothing');`;
  writeFileSync(join(runner.home, 'typed.mts'), script);
  const types = ['--types', 'node', '--typeRoots', join(PROJECT, 'node_modules/@types')];
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', ...types];
  const { stdout } = await runner.run(join(PROJECT, 'node_modules/.bin/tsc'), ...options, 'typed.mts');
  expect(stdout.match(/^\S+?\(\d+/gm), stdout).toEqual(['typed.mts(5', 'typed.mts(6', 'typed.mts(7']);
});

/** A proxy in front of the server. It passes on each request, and answers 504 itself where `givesUp` says so. */
async function clientBehindProxy(givesUp: (request: IncomingMessage) => boolean) {
  const seen: string[] = [];
  const proxy = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    seen.push(`${method} ${url}`);
    const outgoing = incoming.pipe(request(berth.url + url, { method, headers })).on('error', () => {});
    if (givesUp(incoming)) outgoing.once('finish', () => response.writeHead(504).end('Gateway Timeout'));
    else outgoing.once('response', (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers)));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  return { seen, client: new Client({ url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, token }) };
}

test('it tries a read again, and never sends a change twice', async () => {
  let failures = 2;
  const { seen, client } = await clientBehindProxy(({ method }) => method === 'POST' || failures-- > 0);
  expect((await client.api('GET /api/session')).member.name).toBe('owner');
  await expect(client.api('POST /api/members', { name: 'once' })).rejects.toThrow(/may still be going on/);
  expect(seen).toEqual([...Array(3).fill('GET /api/session'), 'POST /api/members']);
});

test("it follows a set-up past a proxy's time limit, and reports one that fails", async () => {
  const { seen, client } = await clientBehindProxy(({ method }) => method === 'POST');
  await client.createWorkspace({ name: 'followed', template: 'slow' });
  expect(await berth.sh('ls', { workspace: 'followed' })).toBe('ready\n');
  expect(seen.filter((line) => line.startsWith('POST'))).toHaveLength(1);
  await expect(client.createWorkspace({ name: 'failed', template: 'broken' })).rejects.toThrow(/set-up of "failed"/);
  await expect(client.createWorkspace({ name: 'followed' })).rejects.toThrow(/got no answer/);
});

test('files go both ways, a failed download keeps the old file, and a command can be stopped', async () => {
  const workspace = new Client({ url: berth.url, token }).workspace('default');
  const local = join(runner.home, 'local');
  writeFileSync(local, 'mine');
  await workspace.upload(local, 'a folder/uploaded');
  expect(await workspace.exec(['cat', 'a folder/uploaded', '-'], { stdin: '!' })).toMatchObject({ stdout: 'mine!' });
  await expect(workspace.download('missing', local)).rejects.toMatchObject({ code: 'E_NOT_FOUND' });
  expect(readFileSync(local, 'utf8')).toBe('mine');

  const stop = new AbortController();
  const running = workspace.exec('sleep 600', { signal: stop.signal });
  await expect.poll(() => runningIn(berth)).toHaveLength(1);
  stop.abort();
  await expect(running).rejects.toThrow(/abort/);
  await expect.poll(() => runningIn(berth)).toEqual([]);
});
