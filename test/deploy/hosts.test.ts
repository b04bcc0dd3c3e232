import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { needs } from '../support/programs.ts';
import { shippedServices } from './edge.ts';

const shipped = (file: string) => readFileSync(join(PROJECT, file), 'utf8');

function folderWith(files: Record<string, string>) {
  const dir = mkdtempSync(join(tmpdir(), 'berth-host-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

/** A server on the `docker` runtime, whose engine describes itself with `info`, and records and refuses containers. */
async function onEngine(info: object, env = {}) {
  const berth = ownBerth({ env: { BERTH_RUNTIME: 'docker', ...env } });
  const requested: any[] = [];
  const replies = Object.entries({
    '/version': { ApiVersion: '1.44', MinAPIVersion: '1.24' },
    '/info': { NCPU: 2, DockerRootDir: '/var/lib/docker', ...info },
    '/containers/json': [],
    '/images/berth-sandbox/json': { Id: 'image' },
  });
  const engine = createServer(async (request, response) => {
    const { pathname } = new URL(request.url!, 'http://engine');
    if (pathname.endsWith('/containers/create')) requested.push(await json(request));
    const reply = replies.find(([path]) => pathname.endsWith(path))?.[1];
    response.writeHead(reply ? 200 : 404).end(JSON.stringify(reply ?? { message: 'no such thing' }));
  });
  await once(engine.listen(join(berth.dir, 'engine.sock')), 'listening');
  onTestFinished(() => engine.close().closeAllConnections());
  berth.env.DOCKER_HOST = `unix://${berth.dir}/engine.sock`;
  return { berth, requested };
}

describe('on a folder shared from macOS', () => {
  const SHARED = { NODE_OPTIONS: `--import ${join(import.meta.dirname, 'shared-folder.mjs')}` };

  test('the server starts with its socket elsewhere, and commands work with it and without it', async () => {
    const { berth } = await onEngine({}, SHARED);
    berth.env.BERTH_CONTROL_SOCKET = join(folderWith({}), 'control.sock');
    await berth.start();
    expect(statSync(berth.env.BERTH_CONTROL_SOCKET).mode & 0o777).toBe(0o600);
    expect(readdirSync(berth.dataDir, { withFileTypes: true }).filter((entry) => entry.isSocket())).toEqual([]);
    expect((await berth.cli('token', 'create', 'made-while-running')).exitCode).toBe(0);
    await berth.stop('SIGKILL');
    expect((await berth.cli('token', 'list')).stdout).toContain('made-while-running');
  });

  test('a socket that is left there stops the start, with its remedy', async () => {
    const { berth } = await onEngine({}, SHARED);
    await expect(berth.start()).rejects.toThrow(/\(EINVAL\).*BERTH_CONTROL_SOCKET/);
  });

  test("the image puts the socket in a volume, which all of the server's containers share", () => {
    const folder = dirname(/^ENV BERTH_CONTROL_SOCKET=(\S+)$/m.exec(shipped('Dockerfile'))![1]!);
    expect(shipped('Dockerfile')).toMatch(new RegExp(`mkdir -m 777 .*${folder}\n`));
    expect(shippedServices().server.volumes).toContain(`control:${folder}`);
  });
});

describe('in a checkout made on Windows', () => {
  const script = shipped('deploy/berth.sh');

  needs('git')('scripts keep their line endings', () => {
    const cwd = folderWith({ '.gitattributes': shipped('.gitattributes'), 'deploy/berth.sh': script });
    const env = { PATH: process.env.PATH, HOME: cwd };
    execFileSync(
      'sh',
      ['-c', 'git init -q && git add . && git -c core.autocrlf=true checkout-index -a --prefix=out/'],
      { cwd, env },
    );
    expect(readFileSync(join(cwd, 'out/deploy/berth.sh'), 'utf8')).toBe(script);
  });

  test("the image's build mends an entry point that has CRLF already", () => {
    const cwd = folderWith({ berth: script.replaceAll('\n', '\r\n') });
    const step = /^RUN (sed .*)$/m.exec(shipped('Dockerfile'))![1]!;
    execFileSync('sh', ['-c', step.replace('/usr/local/bin/', '')], { cwd });
    expect(readFileSync(join(cwd, 'berth'), 'utf8')).toBe(script);
  });
});

describe('under SELinux', () => {
  test('each service that mounts a path of the host labels it, or goes without a label itself', () => {
    for (const [name, { volumes = [], security_opt = [] }] of Object.entries<any>(shippedServices())) {
      const unlabelled = volumes.filter((volume: any) => volume.type === 'bind' || /^[.$/].*(?<!,z)$/.test(volume));
      expect(security_opt.includes('label=disable'), name).toBe(unlabelled.length > 0);
      if (name !== 'sandbox') expect(security_opt, name).toContain('no-new-privileges');
    }
  });

  test("a workspace's containers ask for no label, and stay confined otherwise", async () => {
    const { berth, requested } = await onEngine({ SecurityOptions: ['name=selinux'] });
    await berth.open();
    await berth.fail('run_terminal_command', { command: 'true' });
    expect(requested).not.toEqual([]);
    for (const { HostConfig } of requested)
      expect(HostConfig).toMatchObject({ SecurityOpt: ['no-new-privileges', 'label=disable'], CapDrop: ['ALL'] });
  });
});

describe('with Docker from a snap', () => {
  const SNAP_ROOT = '/var/snap/docker/common/var-lib-docker';

  test.each([
    [SNAP_ROOT, 'docker-default (enforce)', 1],
    [SNAP_ROOT, 'unconfined', 0],
    ['/var/lib/docker', 'docker-default (enforce)', 0],
  ])('the service that the server waits for, under %s and %s, exits with %i', (root, profile, status) => {
    const { sandbox, server } = shippedServices();
    expect(server.depends_on.sandbox.condition).toBe('service_completed_successfully');
    const mountinfo = `612 598 8:1 ${root}/containers/0a1b/hostname /etc/hostname rw,relatime - ext4 /dev/sda1 rw\n`;
    const cwd = folderWith({ mountinfo, 'attr/current': `${profile}\n` });
    const [program, ...args] = sandbox.entrypoint.map((word: string) => word.replaceAll('/proc/self/', ''));
    const result = spawnSync(program, args, { cwd, encoding: 'utf8' });
    expect([result.status, result.stderr.includes('Replace it with Docker Engine')]).toEqual([status, status === 1]);
  });

  test('a server outside Compose names the remedy, and asks for no container', async () => {
    const { berth, requested } = await onEngine({ DockerRootDir: SNAP_ROOT, SecurityOptions: ['name=apparmor'] });
    await berth.open();
    expect((await berth.fail('run_terminal_command', { command: 'true' })).message).toMatch(/snap.*Docker Engine/);
    expect((await berth.cli('doctor')).stdout).toMatch(/FAIL +image .*snap/);
    expect(requested).toEqual([]);
  });
});
