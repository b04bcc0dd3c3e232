import { strictEqual } from 'node:assert';
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SshKey } from '../server/features/remote/ssh/keys.ts';
import { Laptop } from '../test/remote/laptop.ts';
import { withBerth } from './support/berth.ts';
import { growthDuring, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, ms, type Row } from './support/report.ts';
import { interleave, timeOf, type Work } from './support/timing.ts';

const MEGABYTES = Number(process.env.BENCH_SSH_MB ?? 1024);
const BYTES = MEGABYTES * 2 ** 20;
const HOST = 'default.berth';
const ECHO = 'stty raw -echo; printf R; cat';
const MOST_ADDED_MS = 5;
const CUT_WITHIN_MS = 1000;
const CUTS = 5;
/** An eighth of the gigabyte, for three Node processes together. */
const MOST_GROWTH_MB = 128;

/** The same OpenSSH at both ends, joined by a pipe, with nothing of Berth's between them. */
function bareOptions(folder: string): string[] {
  const [key, file] = [SshKey.generate(), join(folder, 'bare-key')];
  writeFileSync(file, key.privateFile, { mode: 0o600 });
  writeFileSync(`${file}.pub`, key.publicLine);
  const server = `/usr/sbin/sshd -i -f /dev/null -h ${file} -o StrictModes=no -o AuthorizedKeysFile=${file}.pub`;
  // It runs as an ordinary user, as in a workspace. As root it would need what only its service sets up.
  const passwd = join(folder, 'bare-passwd');
  writeFileSync(passwd, 'bare:x:1000:1000::/:/bin/sh\n');
  const accounts = `--ro-bind ${passwd} /etc/passwd --ro-bind /dev/null /etc/group --ro-bind /dev/null /etc/shadow`;
  const asUser = `bwrap --unshare-user --uid 1000 --gid 1000 --ro-bind / / --dev /dev ${accounts} `;
  const settings = [`ProxyCommand=${asUser}${server}`, 'StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null'];
  return ['-F', '/dev/null', '-i', file, ...settings.flatMap((setting) => ['-o', setting]), 'bare@bare'];
}

async function keystrokes(session: ChildProcessWithoutNullStreams): Promise<Work> {
  const ended = once(session, 'exit').then(() => Promise.reject(new Error(String(session.stderr.read()))));
  await Promise.race([once(session.stdout, 'data'), ended]);
  return () => {
    session.stdin.write('x');
    return once(session.stdout, 'data');
  };
}

/** A keystroke's echo, the time to connect and to be cut, and one gigabyte each way, by real OpenSSH. */
export function measureSsh(): Promise<Row[]> {
  return withBerth({}, async ({ server }) => {
    const { secret } = await server.api('POST', '/api/tokens', { name: 'bench', kind: 'admin' });
    const laptop = new Laptop(join(server.dir, 'laptop'), { BERTH_URL: server.url, BERTH_API_TOKEN: secret });
    await laptop.output('berth', 'ssh-config');
    const ssh = (...args: string[]): ChildProcessWithoutNullStreams =>
      spawn('ssh', [...laptop.sshOptions, ...args], { env: laptop.env });

    async function echo(): Promise<Row> {
      // From 9.5 on, OpenSSH holds keystrokes back to hide their timing.
      const options = ['-tt', '-o', 'IgnoreUnknown=ObscureKeystrokeTiming', '-o', 'ObscureKeystrokeTiming=no'];
      const [through, direct] = [
        ssh(...options, HOST, ECHO),
        spawn('ssh', [...options, ...bareOptions(laptop.home), ECHO]),
      ];
      try {
        const contenders = { berth: await keystrokes(through), bare: await keystrokes(direct) };
        const { berth, bare } = await interleave(contenders, { rounds: 20, runs: 50 });
        return {
          work: "a keystroke's echo over SSH",
          figure: `${ms(berth)}, of which Berth adds ${ms(berth - bare)}`,
          beside: `OpenSSH alone ${ms(bare)}`,
          goal: `adds ≤ ${MOST_ADDED_MS} ms`,
          met: berth - bare <= MOST_ADDED_MS,
        };
      } finally {
        for (const session of [through, direct]) session.kill();
      }
    }

    /** Each command says when it is connected, and waits for a line, so that the growth is the copy's alone. */
    async function copy(
      work: string,
      command: string,
      transfer: (session: ChildProcessWithoutNullStreams) => Promise<void>,
    ): Promise<Row> {
      const session = ssh(HOST, `echo; read -r; ${command}`);
      await once(session.stdout, 'data');
      const roots = [session.pid as number, ...sandboxPids(server.dataDir)];
      let elapsed = 0;
      const growth = await growthDuring([server.process?.pid as number, ...roots.flatMap(processTree)], async () => {
        session.stdin.write('\n');
        elapsed = await timeOf(() => Promise.all([transfer(session), once(session, 'close')]));
      });
      strictEqual(session.exitCode, 0);
      return {
        work: `${MEGABYTES} MB ${work}`,
        figure: `${megabytes((MEGABYTES * 1000) / elapsed)}/s; client, server and workspace +${megabytes(growth)}`,
        goal: `≤ +${MOST_GROWTH_MB} MB`,
        met: growth <= MOST_GROWTH_MB,
      };
    }
    async function send({ stdin }: ChildProcessWithoutNullStreams): Promise<void> {
      const megabyte = Buffer.alloc(2 ** 20, 'berth');
      for (let sent = 0; sent < MEGABYTES; sent++) if (!stdin.write(megabyte)) await once(stdin, 'drain');
      stdin.end();
    }
    async function receive({ stdout }: ChildProcessWithoutNullStreams): Promise<void> {
      let size = 0;
      for await (const chunk of stdout) size += chunk.length;
      strictEqual(size, BYTES);
    }

    /** From the request that revokes a token, to the exit of the ssh that used it. */
    async function cut(): Promise<Row> {
      const times: number[] = [];
      while (times.length < CUTS) {
        const token = await server.api('POST', '/api/tokens', { name: `cut-${times.length}`, kind: 'admin' });
        const env = { ...laptop.env, BERTH_API_TOKEN: token.secret };
        const session = spawn('ssh', [...laptop.sshOptions, HOST, 'echo; cat'], { env });
        await once(session.stdout, 'data');
        const revoke = (): Promise<unknown> => server.api('DELETE', '/api/tokens/:id', { id: token.id });
        times.push(await timeOf(() => Promise.all([once(session, 'exit'), revoke()])));
      }
      const slowest = Math.max(...times);
      return {
        work: `ssh exits after its token is revoked, slowest of ${CUTS}`,
        figure: ms(slowest),
        goal: `≤ ${CUT_WITHIN_MS} ms`,
        met: slowest <= CUT_WITHIN_MS,
      };
    }

    const starts = {
      bySsh: () => laptop.output('ssh', HOST, 'true'),
      byExec: () => laptop.output('berth', 'exec', 'default', '--', 'true'),
    };
    const { bySsh, byExec } = await interleave(starts, { rounds: 5 });
    return [
      { work: '`ssh default.berth true`', figure: ms(bySsh), beside: `\`berth exec\` ${ms(byExec)}` },
      await echo(),
      await cut(),
      await copy('into a file over SSH', `cat > big && test "$(wc -c < big)" = ${BYTES}`, send),
      await copy('out of a file over SSH', 'cat big', receive),
    ];
  });
}
