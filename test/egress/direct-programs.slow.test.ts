import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished } from 'vitest';
import { POSTGRES, Postgres } from '../audit/postgres-server.ts';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';
import { javaFiles, useOrigin } from './support.ts';

const SLOW = 180_000;
const origin = useOrigin();
const env = { ...TEST_RESOLVER, BERTH_NETWORK: 'allowlist', BERTH_NETWORK_PRIVATE_HOSTS: 'origin.test' };
const berth = useBerth({ env, config: { workspaces: { closed: { network: 'none' } } } }, (berth) => {
  berth.env.BERTH_CA_FILE = join(origin.dir, 'cert.pem');
});
const run = (command: string, workspace?: string) => berth.call('run_terminal_command', { command, workspace });

/** Serves the origin's repository to anyone, and returns its port. */
async function serveSsh() {
  const server = new ssh2.Server(
    { hostKeys: [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private] },
    (client) => {
      client.on('error', () => {}).on('authentication', (context) => context.accept());
      client.on('session', (accept) =>
        accept().on('exec', (accept, _reject, { command }) => {
          const channel = accept();
          const git = spawn('git', [
            command.includes('receive') ? 'receive-pack' : 'upload-pack',
            join(origin.dir, 'repo'),
          ]);
          channel.pipe(git.stdin.on('error', () => {}));
          git.stdout.pipe(channel, { end: false });
          git.once('close', (code) => {
            channel.exit(code ?? 1);
            channel.end();
          });
        }),
      );
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

describe('programs that read no proxy variable', () => {
  needs('bwrap', 'git', 'ssh')(
    "git clones and pushes over SSH, with the user's own SSH settings",
    async () => {
      const port = await serveSsh();
      const config = `Host forge\\n HostName origin.test\\n Port ${port}\\n StrictHostKeyChecking accept-new\\n`;
      await berth.sh(`mkdir -p ~/.ssh && printf '${config}' >~/.ssh/config && git clone -q git@forge:repo over-ssh`);
      expect(berth.read('over-ssh/README')).toBe('from git\n');
      const pushed = await berth.sh('cd over-ssh && git push -q origin HEAD:refs/heads/more && git ls-remote');
      expect(pushed).toContain('refs/heads/more');
      const refused = await run(`git clone ssh://git@other.test:${port}/repo`);
      expect(refused.data.stderr).toContain(`Berth refused other.test:${port}`);
    },
    SLOW,
  );

  needs('bwrap', 'javac', 'mvn')(
    'Java and Maven reach a mirror that BERTH_CA_FILE vouches for',
    async () => {
      berth.write(javaFiles(origin.https));
      expect(await berth.sh(`java Get.java ${origin.https}/ none`)).toBe('hello');
      expect(await berth.sh('mvn -B validate')).toContain(`Downloaded from central: ${origin.https}`);
    },
    SLOW,
  );

  needs('bwrap', 'psql', POSTGRES)(
    'psql is told why it finds no host, and gets through as it is told',
    async () => {
      const postgres = new Postgres();
      onTestFinished(() => postgres.dispose());
      await postgres.start();
      const { port, password } = new URL(postgres.urlOf('postgres'));
      const psql = `PGPASSWORD='${decodeURIComponent(password)}' psql -U admin postgres -Atc 'select 6 * 7'`;
      const { text } = await run(`${psql} -h origin.test -p ${port}`);
      expect(text).toContain('psql -h 127.0.0.1 -p $(berth-tunnel db.example.com:5432)');
      expect(await berth.sh(`${psql} -h 127.0.0.1 -p $(berth-tunnel origin.test:${port})`)).toBe('42\n');
      expect((await berth.call('workspace_info')).data.ports).toEqual([]);
    },
    SLOW,
  );

  needs('bwrap')(
    'berth-tunnel says why it gives no port',
    async () => {
      const errorOf = async (words: string) => (await run(`berth-tunnel ${words}`)).data;
      expect(await errorOf('other.test:5432')).toMatchObject({
        exitCode: 1,
        stdout: '',
        stderr: expect.stringContaining('allowlist'),
      });
      expect(await errorOf('origin.test')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Usage') });
    },
    SLOW,
  );

  needs('bwrap', 'curl')(
    'with no network, the result says so',
    async () => {
      expect((await run('curl -sS http://origin.test/', 'closed')).text).toContain('network mode is none');
    },
    SLOW,
  );
});
