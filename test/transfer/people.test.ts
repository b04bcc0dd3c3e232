import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { spawn } from 'node-pty';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { MAIN } from '../support/paths.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';

const berth = useBerth();
const browser = useChromium();
const local = (path) => join(berth.dir, path);

needs('chromium')('a person drops files on the page, where names stay text', async () => {
  const { url } = (await berth.call('request_upload', { path: '<img src=x>/' })).data;
  const page = await browser.visitor();
  await page.goto(url);
  const files = ['<b>one.txt', 'two 50%.csv'].map((name) => ({
    name,
    mimeType: 'text/plain',
    buffer: Buffer.from(name),
  }));
  await page.locator('input').setInputFiles(files);
  for (const { name } of files) {
    await page.getByText(`saved as <img src=x>/${name}`).waitFor();
    expect(berth.read(`<img src=x>/${name}`)).toBe(name);
  }
  expect(await page.locator('img, b').count()).toBe(0);
});

needs('chromium')('a shared page or drawing is saved, and does not run', async () => {
  const script = '<script>localStorage.ran = 1</script>';
  berth.write({ 'päge.html': script, 'drawing.svg': `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>` });
  const page = await browser.visitor();
  await page.goto(`${berth.url}/health`);
  for (const path of ['päge.html', 'drawing.svg']) {
    const { url } = (await berth.call('share_file', { path })).data;
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.evaluate((to) => location.assign(to), url),
    ]);
    expect(download.suggestedFilename()).toBe(path);
  }
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();
});

test('berth cp copies files and folders both ways, and replaces nothing local unasked', async () => {
  mkdirSync(local('site/deep'), { recursive: true });
  writeFileSync(local('site/deep/a.txt'), 'a');
  symlinkSync('deep', local('site/link'));
  expect((await berth.cli('cp', 'site', 'default:')).stdout).toContain('Left out the symlink site/link');
  await berth.cli('cp', 'site/deep/a.txt', 'default:site/renamed.txt');
  await berth.cliWithInput('piped', 'cp', '-', ':site/piped.txt');
  expect(['deep/a.txt', 'renamed.txt', 'piped.txt'].map((path) => berth.read(`site/${path}`))).toEqual([
    'a',
    'a',
    'piped',
  ]);

  expect((await berth.cli('cp', 'default:site/piped.txt', '-')).stdout).toBe('piped');
  await berth.cli('cp', 'default:site/piped.txt', '.');
  expect(readFileSync(local('piped.txt'), 'utf8')).toBe('piped');
  expect(await berth.cli('cp', 'default:site/renamed.txt', 'piped.txt')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--force'),
  });
  await berth.cli('cp', 'default:site', '.');
  expect(execFileSync('tar', ['-tf', local('site.tar.gz')], { encoding: 'utf8' })).toContain('site/deep/a.txt');
  expect((await berth.cli('cp', 'default:missing', '.')).stderr).toContain('missing does not exist');
});

function runOnTerminal(...args) {
  const pty = spawn(process.execPath, [MAIN, ...args], {
    cwd: berth.dir,
    env: JSON.parse(JSON.stringify(berth.env)),
    cols: 91,
    rows: 33,
  });
  const terminal = {
    pty,
    output: '',
    exitCode: new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode))),
  };
  pty.onData((data) => (terminal.output += data));
  return terminal;
}

test('berth shell is a real terminal in the workspace, and ends with its exit code', async () => {
  const shell = runOnTerminal('shell');
  await expect.poll(() => shell.output).toContain('$');
  shell.pty.write('stty size; pwd; exit 7\r');
  expect(await shell.exitCode).toBe(7);
  expect(shell.output).toMatch(/33 91\r+\n.*\/(workspace|files)/);
});

test("a person joins an agent's terminal and types a password that neither the agent nor the log sees", async () => {
  const command = 'read -sp "Password: " word; echo "has $(printf %s "$word" | wc -c) letters"; sleep 300';
  const { id } = (await berth.call('start_background_process', { command, tty: true, wait_for: 'Password' })).data;
  const shell = runOnTerminal('shell', '--join', id);
  await expect.poll(() => shell.output).toContain('Password:');
  shell.pty.write('hunter22\r');
  expect((await berth.call('read_process_output', { id, wait_for: 'letters' })).data.output).toBe(
    'Password: has 8 letters\n',
  );
  shell.pty.write('\x1d');
  expect(await shell.exitCode).toBe(0);
  expect((await berth.call('read_process_output', { id })).data.status).toBe('running');
  expect(JSON.stringify(berth.auditEntries())).not.toContain('hunter22');
});

test("a terminal's WebSocket needs a member on Berth's own origin, and is cut when they lose that role", async () => {
  const [member, viewer] = [await addPerson(berth, 'typist'), await addPerson(berth, 'watcher', 'viewer')];
  const { id } = await member.api('POST', '/api/workspaces/:workspace/terminals', { workspace: 'default' });
  const open = (headers) => new WebSocket(`${berth.url}/api/workspaces/default/terminals/${id}`, { headers });
  const strangers = [
    {},
    viewer.headers,
    { ...member.headers, origin: 'http://app.localhost' },
    { authorization: `Bearer ${member.token}` },
  ];
  for (const headers of strangers) await expect(once(open(headers), 'open')).rejects.toThrow(/response: 40[13]/);

  const socket = open(member.headers);
  expect(JSON.parse((await once(socket, 'message'))[0])).toEqual({ cols: 120, rows: 30 });
  const closed = once(socket, 'close');
  await berth.api('PATCH', '/api/members/:member', { member: 'typist', role: 'viewer' });
  await closed;
});

test('a request that offers an upgrade to HTTP/2 is answered as an ordinary one', async () => {
  const headers = {
    authorization: `Bearer ${berth.token}`,
    'content-type': 'application/json',
    connection: 'Upgrade',
    upgrade: 'h2c',
  };
  const outgoing = request(`${berth.url}/mcp`, { method: 'POST', headers }).end(
    '{"jsonrpc":"2.0","id":1,"method":"ping"}',
  );
  expect(await json((await once(outgoing, 'response'))[0])).toEqual({ jsonrpc: '2.0', id: 1, result: {} });
});
