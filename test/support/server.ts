import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  execFile,
  execFileSync,
  spawn,
} from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Control } from '../../server/app/cli/control.ts';
import type { AppSettings } from '../../server/app/settings/schema.ts';
import { stopSandbox } from '../../server/runtimes/local/record.ts';
import { BUNDLE_CACHE, MAIN } from './paths.ts';
import { findProgram } from './programs.ts';

export interface ServerOptions {
  /** Added to a clean environment; `undefined` unsets a default. */
  env?: Record<string, string | undefined>;
  /** The configuration file's content. */
  config?: object;
  /** The program of an earlier release, to run in place of this one. */
  main?: string;
}

const OWNER_TOKEN = 'test-token-of-the-owner-0123456789abcdef';

/** The built server as a real process, in a folder of its own. */
export class BerthServer {
  /** The server's working directory, where `.env` and `config/` go. */
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'berth-test-')));
  readonly dataDir = join(this.dir, 'data');
  readonly token = OWNER_TOKEN;
  main: string;
  url = '';
  /** What the latest process printed. */
  output = '';
  process: ChildProcess | undefined;
  env: Record<string, string | undefined>;
  /** Descriptors of this process that the server inherits, by their number there. */
  inherits: Record<number, number> = {};

  protected readonly control = new Control(() => ({ BERTH_DATA_DIR: this.dataDir }) as AppSettings);
  /** Calls the JSON API of the running server as the operator, and throws its error. */
  readonly api = this.control.api;

  constructor({ env, config, main = MAIN }: ServerOptions = {}) {
    this.main = main;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.dir,
      BERTH_DATA_DIR: this.dataDir,
      BERTH_PORT: '0',
      BERTH_TOKEN: this.token,
      BERTH_RATE_LIMIT: '0',
      // With no sandbox the default preset would have every command wait for a person.
      BERTH_POLICY: findProgram('bwrap') || (config && 'policy' in config) ? undefined : 'autonomous',
      ...env,
    };
    mkdirSync(this.dataDir, { mode: 0o700 });
    // Another release would clear this one's bundle out of the shared folder.
    if (main === MAIN && existsSync(BUNDLE_CACHE) && this.env.BERTH_RUNTIME !== 'docker')
      symlinkSync(BUNDLE_CACHE, join(this.dataDir, 'daemon'));
    if (config) this.configure(config);
  }

  /** Takes effect at the next start. */
  configure(config: object) {
    mkdirSync(join(this.dir, 'config'), { recursive: true });
    writeFileSync(join(this.dir, 'config/berth.yaml'), stringify(config));
  }

  /** Rejects with the server's output if it does not come up. Later starts keep the port. */
  async start() {
    const streams = Object.assign(['pipe', 'pipe', 'pipe'] as const, this.inherits);
    const options = { cwd: this.dir, env: this.env, stdio: Array.from(streams, (each) => each ?? 'ignore') };
    const child = spawn(process.execPath, [this.main, 'serve'], options) as ChildProcessWithoutNullStreams;
    this.process = child;
    this.output = '';
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text) => {
          this.output += text;
          if (/^Ready\.$/m.test(text)) resolve();
          if (stream === child.stderr && /"level":[56]0/.test(text)) console.error(text);
        });
      }
      child.once('close', () => reject(new Error(this.output)));
    });
    this.url = (/Listening +(\S+)/.exec(this.output) ?? /MCP URL +(\S+)\/mcp/.exec(this.output))![1]!;
    this.env.BERTH_PORT = new URL(this.url).port;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const child = this.process;
    if (!child || child.exitCode !== null || child.signalCode) return;
    child.kill(signal);
    await once(child, 'exit');
  }

  async restart(signal: NodeJS.Signals = 'SIGKILL') {
    await this.stop(signal);
    await this.start();
  }

  /** Runs `berth` with the server's settings. */
  cli(...args: string[]) {
    return this.cliWithInput('', ...args);
  }

  cliWithInput(input: string, ...args: string[]) {
    return new Promise<{ exitCode: number; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: this.dir, env: this.env, maxBuffer: 2 ** 28 };
      const child = execFile(process.execPath, [this.main, ...args], options, (_error, stdout, stderr) =>
        resolve({ exitCode: child.exitCode ?? -1, stdout, stderr }),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  /** Ends the server and its sandboxes, which would outlive it, and removes the folder. */
  async dispose() {
    await this.stop(this.env.BERTH_RUNTIME === 'docker' ? 'SIGTERM' : 'SIGKILL');
    const workspaces = join(this.dataDir, 'workspaces');
    for (const id of existsSync(workspaces) ? readdirSync(workspaces) : [])
      await stopSandbox(join(workspaces, id, 'runtime'));
    if (process.getuid?.() !== 0) execFileSync('chmod', ['-R', 'u+rwX', this.dir]);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
