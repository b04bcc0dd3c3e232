import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Laptop } from '../remote/laptop.ts';
import { needs } from '../support/programs.ts';

export interface SshSubject {
  url(): string;
  /** Runs a command of `berth` on the server, and gives its output. */
  berth(...args: string[]): Promise<string>;
}

const HOST = 'default.berth';
/** An emulated machine can be silent for minutes. */
const PATIENTLY = ['-o', 'ServerAliveInterval=0'];

/** What another machine can do on every runtime, with real OpenSSH. */
export function sshContract({ url, berth }: SshSubject) {
  needs('ssh', 'rsync')('ssh has a terminal, scp and rsync copy, and `berth exec` gives the exit code', async () => {
    const { secret } = JSON.parse(await berth('token', 'create', 'laptop', '--admin', '--json'));
    const home = mkdtempSync(join(tmpdir(), 'berth-laptop-'));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const laptop = new Laptop(home, { BERTH_URL: url(), BERTH_API_TOKEN: secret });
    await laptop.output('berth', 'ssh-config');
    expect(await laptop.output('ssh', ...PATIENTLY, '-tt', HOST, 'whoami; pwd; tty')).toMatch(
      /^berth\s+\/workspace\s+\/dev\/pts\/\d+/,
    );

    const bytes = randomBytes(2 ** 20);
    writeFileSync(join(home, 'sent'), bytes);
    await laptop.output('scp', ...PATIENTLY, 'sent', `${HOST}:by-scp`);
    await laptop.output('rsync', '-e', ['ssh', ...laptop.sshOptions, ...PATIENTLY].join(' '), `${HOST}:by-scp`, 'back');
    expect(readFileSync(join(home, 'back')).equals(bytes)).toBe(true);

    const command = 'wc -c < by-scp; rm by-scp; exit 3';
    expect(await laptop.run('berth', 'exec', 'default', '--', command)).toMatchObject({
      exitCode: 3,
      stdout: `${bytes.length}\n`,
    });
  });
}
