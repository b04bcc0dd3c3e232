import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { MAIN } from '../support/paths.ts';
import type { Person } from '../support/people.ts';

interface Outcome {
  exitCode: number | null;
  bytes: Buffer;
  stdout: string;
  stderr: string;
}

/** A program that was started on a laptop. */
class Running {
  readonly ended: Promise<Outcome>;
  private readonly printed: Buffer[] = [];
  private complaints = '';

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    child.stdin.on('error', () => {});
    child.stdout.on('data', (chunk) => this.printed.push(chunk));
    child.stderr.on('data', (chunk) => {
      this.complaints += chunk;
    });
    this.ended = once(child, 'close').then(([exitCode]) => {
      const bytes = Buffer.concat(this.printed);
      return { exitCode, bytes, stdout: String(bytes), stderr: this.complaints };
    });
  }

  /** Waits until it has printed this, on either stream. */
  async says(pattern: RegExp) {
    const all = () => this.complaints + Buffer.concat(this.printed);
    for (let hasEnded = false; !pattern.test(all()); ) {
      if (hasEnded) throw new Error(`It ended without printing ${pattern}: ${all()}`);
      const printing = [this.child.stdout, this.child.stderr].map((stream) => once(stream, 'data').then(() => false));
      hasEnded = await Promise.race([...printing, this.ended.then(() => true)]);
    }
    return pattern.exec(all()) as RegExpExecArray;
  }

  finish(input?: string | Buffer) {
    this.child.stdin.end(input);
    return this.ended;
  }
}

/** Another machine: a home folder of its own, and nothing of the server's. */
export class Laptop {
  readonly env: Record<string, string | undefined>;

  constructor(
    readonly home: string,
    env: Record<string, string> = {},
  ) {
    mkdirSync(home, { recursive: true });
    this.env = { PATH: process.env.PATH, HOME: home, USER: 'ann', ...env };
  }

  /** OpenSSH finds the home folder by the account and not by HOME, so it is told where the file is. */
  get sshOptions() {
    return ['-F', join(this.home, '.ssh/config')];
  }

  start(program: string, ...args: string[]) {
    const [file, ...before] = program === 'berth' ? [process.execPath, MAIN] : [program];
    const options = ['ssh', 'scp', 'sftp'].includes(program) ? this.sshOptions : [];
    return new Running(spawn(file as string, [...before, ...options, ...args], { cwd: this.home, env: this.env }));
  }

  run(program: string, ...args: string[]) {
    return this.start(program, ...args).finish();
  }

  /** Runs a program that has to succeed, and gives its output. */
  async output(program: string, ...args: string[]) {
    const { exitCode, stdout, stderr } = await this.run(program, ...args);
    if (exitCode !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${exitCode}: ${stderr}`);
    return stdout;
  }

  async beginLogin(url: string, program = 'berth') {
    const login = this.start(program, 'login', url);
    return { login, code: (await login.says(/[A-Z]{4}-[A-Z]{4}/))[0] };
  }

  async logIn(url: string, person: Person, program = 'berth') {
    const { login, code } = await this.beginLogin(url, program);
    await person.api('POST', '/api/session/logins', { code, allow: true });
    const { exitCode, stderr } = await login.ended;
    if (exitCode !== 0) throw new Error(stderr);
    return this;
  }
}
