import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../deploy/free-port.ts';
import { makeCertificate } from './certificate.ts';

const HOST = 'gitea.forge.test';
const PASSWORD = 'a password on the forge';
/** What the guide asks for, and no more. */
const SCOPES = ['write:repository', 'read:issue', 'read:user'];

/** A real Gitea over HTTPS on loopback. `ada` owns its repositories, and `reviewer` is its administrator. */
export class Gitea {
  readonly dir = mkdtempSync(join(tmpdir(), 'berth-gitea-'));
  readonly certificate = makeCertificate(this.dir);
  url = '';
  /** Ada's. */
  token = '';
  port = 0;
  private process: ChildProcess | undefined;
  private adminToken = '';

  async start() {
    const { dir, certificate } = this;
    this.port = await freePort();
    this.url = `https://${HOST}:${this.port}`;
    const config = join(dir, 'app.ini');
    writeFileSync(
      config,
      `RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${dir}
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${this.port}
ROOT_URL = ${this.url}/
LOCAL_ROOT_URL = https://127.0.0.1:${this.port}/
CERT_FILE = ${certificate.certFile}
KEY_FILE = ${certificate.keyFile}
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
`,
    );
    const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, USER: userInfo().username } };
    const gitea = (...args: string[]) => promisify(execFile)('gitea', [...args, '--config', config], options);
    await gitea('migrate');
    const account = ['--username', 'reviewer', '--password', PASSWORD, '--email', 'reviewer@example.com'];
    await gitea('admin', 'user', 'create', ...account, '--admin', '--must-change-password=false');
    this.process = spawn('gitea', ['web', '--config', config], { ...options, stdio: 'ignore' });
    while (!(await this.send('GET', '/version').catch(() => false))) {
      if (this.process.exitCode !== null) throw new Error('Gitea did not start.');
      await delay(200);
    }
    this.adminToken = await this.newToken('reviewer', ['all']);
    const ada = { username: 'ada', full_name: 'Ada "A" Ångström', email: 'ada@example.com', password: PASSWORD };
    await this.api('POST', '/admin/users', { ...ada, must_change_password: false });
    this.token = await this.newToken('ada');
  }

  async stop() {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  /** As the reviewer. */
  api(method: string, path: string, body?: object) {
    return this.send(method, path, body, `token ${this.adminToken}`);
  }

  async newToken(user: string, scopes = SCOPES, name: string = crypto.randomUUID()): Promise<string> {
    return (await this.send('POST', `/users/${user}/tokens`, { name, scopes }, this.login(user))).sha1;
  }

  revokeToken(user: string, name: string) {
    return this.send('DELETE', `/users/${user}/tokens/${name}`, undefined, this.login(user));
  }

  /** A private repository of Ada's with these files on `main`. Returns its address. */
  async repository(name: string, files: Record<string, string> = { 'README.md': 'Hello\n' }) {
    await this.api('POST', '/admin/users/ada/repos', { name, private: true, default_branch: 'main' });
    await this.commit(name, files, { new_branch: 'main' });
    return `${this.url}/ada/${name}.git`;
  }

  /** Adds files as the reviewer. */
  commit(name: string, files: Record<string, string>, where: { branch?: string; new_branch?: string }) {
    const created = Object.entries(files).map(([path, content]) => ({
      operation: 'create',
      path,
      content: btoa(content),
    }));
    return this.api('POST', `/repos/ada/${name}/contents`, { files: created, ...where });
  }

  /** What the repository itself holds, by ref. */
  async refs(name: string): Promise<Record<string, string>> {
    const refs = await this.api('GET', `/repos/ada/${name}/git/refs`);
    return Object.fromEntries(refs.map(({ ref, object }: any) => [ref, object.sha]));
  }

  private login(user: string) {
    return `Basic ${btoa(`${user}:${PASSWORD}`)}`;
  }

  private async send(method: string, path: string, body?: object, authorization = '') {
    const headers = { authorization, 'content-type': 'application/json' };
    const where = { host: '127.0.0.1', port: this.port, servername: HOST, ca: this.certificate.cert };
    const outgoing = request({ ...where, method, path: `/api/v1${path}`, headers }).end(JSON.stringify(body));
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    const reply = await text(response);
    if (response.statusCode! >= 300) throw new Error(`Gitea: ${method} ${path} gave ${response.statusCode} ${reply}`);
    return reply && JSON.parse(reply);
  }
}
