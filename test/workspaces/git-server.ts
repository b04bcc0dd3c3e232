import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const GIT_HOST = '127.0.0.2';
export const GIT_PASSWORD = 'p@ss $(word)/1';

/** One small project over git's smart HTTP on loopback: open at /app.git, and behind a password at /private.git. */
export async function startGitServer() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-git-'));
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd: folder });
  const commit = (files: Record<string, string>) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    git('add', '.');
    git('commit', '-qm', 'Add files');
  };
  git('init', '-qb', 'main');
  commit({
    'build.sh': "echo 'exports.add = (a, b) => a + b;' > built.cjs\n",
    'add.test.cjs':
      "require('node:test')('adds', () => require('node:assert').equal(require('./built.cjs').add(1, 2), 3));\n",
  });
  git('checkout', '-qb', 'next');
  commit({ 'next.txt': 'from next\n', '.devcontainer.json': '{ "onCreateCommand": "touch ran" }' });
  git('checkout', '-q', 'main');

  const expected = `Basic ${Buffer.from(`robot:${GIT_PASSWORD}`).toString('base64')}`;
  const server = createServer((request, response) => {
    const [, repository] = request.url!.split('/');
    if (repository === 'private.git' && request.headers.authorization !== expected)
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    if (repository !== 'private.git' && repository !== 'app.git') return void response.writeHead(404).end();
    const lists = request.method === 'GET';
    response.setHeader('content-type', `application/x-git-upload-pack-${lists ? 'advertisement' : 'result'}`);
    if (lists) response.write('001e# service=git-upload-pack\n0000');
    const child = spawn('git', ['upload-pack', '--stateless-rpc', ...(lists ? ['--advertise-refs'] : []), folder]);
    request.pipe(child.stdin).on('error', () => {});
    child.stdout.pipe(response);
  }).listen(0, GIT_HOST);
  await once(server, 'listening');
  const authority = `${GIT_HOST}:${(server.address() as AddressInfo).port}`;
  return {
    url: (path: string, password?: string) =>
      `http://${password ? `robot:${encodeURIComponent(password)}@` : ''}${authority}/${path}`,
    git,
    commit,
    close() {
      server.close().closeAllConnections();
      rmSync(folder, { recursive: true });
    },
  };
}
