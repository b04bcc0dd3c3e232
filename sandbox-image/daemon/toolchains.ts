import { execFile } from 'node:child_process';
import { access, constants, stat } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Variables } from './environment.ts';

const PROGRAMS = Object.values({
  languages: 'node bun deno python3 go rustc java ruby php perl dotnet elixir swift Rscript julia',
  building: 'gcc g++ clang make cmake ninja mvn gradle',
  packageManagers: 'npm pnpm yarn pip pipx uv poetry pipenv micromamba mamba conda pixi cargo gem bundle composer brew',
  browsers: 'chromium chromium-browser google-chrome firefox',
  databases: 'psql mysql mariadb sqlite3 duckdb redis-cli valkey-cli mongosh',
  tools: 'git gh curl wget jq rg ssh rsync docker kubectl helm terraform ffmpeg pandoc',
}).flatMap((names) => names.split(' '));

const VERSION_ARGUMENTS: Record<string, string[]> = {
  go: ['version'],
  java: ['-version'],
  ssh: ['-V'],
  ffmpeg: ['-version'],
  helm: ['version'],
  kubectl: ['version', '--client'],
};
/** These take seconds to say their version, or set up folders first. */
const NOT_ASKED = ['mvn', 'gradle', 'brew', 'dotnet', 'swift'];
/** Some programs are stubs that would download the real one, or look for updates. */
const OFFLINE = { COREPACK_ENABLE_NETWORK: '0', RUSTUP_AUTO_INSTALL: '0', CHECKPOINT_DISABLE: '1' };
const VERSION_UNKNOWN = 'installed';
const WAIT_MS = 5000;
const TIMEOUT_MS = 30_000;

/** The well-known programs on the PATH, with their versions. */
export class Toolchains {
  /** Asking starts a slow program, so an answer is kept for as long as the program's file stays the same. */
  private readonly answers = new Map<string, { stamp: string; version: Promise<string | undefined> }>();

  async list(env: Variables): Promise<Record<string, string>> {
    const late = sleep(WAIT_MS, VERSION_UNKNOWN, { ref: false });
    const entries = await Promise.all(
      PROGRAMS.toSorted().map(async (program) => {
        const found = await locate(program, env);
        return [program, found && (await Promise.race([this.version(program, found, env), late]))];
      }),
    );
    return Object.fromEntries(entries.filter(([, version]) => version));
  }

  private async version(program: string, { path, stamp }: Found, env: Variables): Promise<string | undefined> {
    if (NOT_ASKED.includes(program)) return VERSION_UNKNOWN;
    if (this.answers.get(program)?.stamp !== stamp)
      this.answers.set(program, { stamp, version: ask(path, VERSION_ARGUMENTS[program] ?? ['--version'], env) });
    const version = await this.answers.get(program)?.version;
    if (!version) this.answers.delete(program);
    return version;
  }
}

interface Found {
  path: string;
  stamp: string;
}

async function locate(program: string, env: Variables): Promise<Found | undefined> {
  for (const folder of (env.PATH ?? '').split(':').filter(isAbsolute)) {
    const path = join(folder, program);
    const stats = await access(path, constants.X_OK)
      .then(() => stat(path))
      .catch(() => undefined);
    if (stats?.isFile()) return { path, stamp: `${path} ${stats.ino} ${stats.ctimeMs}` };
  }
  return undefined;
}

/** Undefined for a program that fails, such as a version manager's stub with nothing behind it. */
function ask(path: string, args: string[], env: Variables): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { env: { ...env, ...OFFLINE }, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    execFile(path, args, options, (error, stdout, stderr) => {
      if (error && !error.killed) return resolve(undefined);
      resolve(/\d{1,9}\.\d{1,9}(\.\d{1,9})?/.exec(`${stdout}\n${stderr}`)?.[0] ?? VERSION_UNKNOWN);
    }).stdin?.end();
  });
}
