import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort } from '../deploy/free-port.ts';
import { findProgram } from '../support/programs.ts';

const DEBIAN = '/usr/lib/postgresql';
const PASSWORD = 'p@ss/word#1';
const NOBODY = 65534;

/** Debian keeps the server's programs off the path. */
const version = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().at(-1) : undefined;
export const POSTGRES = findProgram('postgres') ?? (version ? join(DEBIAN, version, 'bin/postgres') : 'postgres');

/** A real PostgreSQL on loopback, in a folder of its own. It refuses to run as root. */
export class Postgres {
  private readonly dir = mkdtempSync(join(tmpdir(), 'berth-postgres-'));
  private readonly options = { cwd: this.dir, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  private process: ChildProcess | undefined;
  private port = 0;

  urlOf(database: string, user = 'admin', password = PASSWORD) {
    return `postgres://${user}:${encodeURIComponent(password)}@127.0.0.1:${this.port}/${database}`;
  }

  async start() {
    if (this.process) return;
    if (!this.port) await this.initialise();
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.port), '-k', '', '-F'];
    const child = spawn(POSTGRES, args, { ...this.options, env: { LC_ALL: 'C' }, stdio: ['ignore', 'ignore', 'pipe'] });
    this.process = child;
    let output = '';
    await new Promise<void>((resolve, reject) => {
      child.stderr.on('data', (text) => {
        output += text;
        if (output.includes('ready to accept connections')) resolve();
      });
      child.once('close', () => reject(new Error(output)));
    });
  }

  /** As a crash would. */
  async stop() {
    const child = this.process;
    this.process = undefined;
    if (child?.kill('SIGQUIT')) await once(child, 'exit');
  }

  async connect(database: string) {
    const client = new pg.Client(this.urlOf(database));
    await client.connect();
    return client;
  }

  async query(database: string, sql: string) {
    const client = await this.connect(database);
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  async dispose() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private async initialise() {
    this.port = await freePort();
    writeFileSync(join(this.dir, 'password'), PASSWORD, { mode: 0o644 });
    if (this.options.uid) chownSync(this.dir, NOBODY, NOBODY);
    const args = [
      '-D',
      'data',
      '-U',
      'admin',
      '-A',
      'scram-sha-256',
      '--pwfile=password',
      '-E',
      'UTF8',
      '--locale=C',
      '--no-sync',
    ];
    execFileSync(POSTGRES.replace(/postgres$/, 'initdb'), args, this.options);
  }
}
