import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import { hasLfs, LFS_FILTER } from './config.ts';

type Variables = Record<string, string>;

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;
const PROGRAM_KEYS = '^(filter|lfs\\.extension)\\..*\\.(clean|process)$';

/** Runs git's reading commands in one repository. */
export class Repository {
  private readonly env: Variables;

  constructor(
    readonly top: string,
    variables: Variables,
    private readonly signal: AbortSignal,
  ) {
    // Reading takes no lock, and a partial clone fetches nothing for it.
    this.env = { ...variables, GIT_OPTIONAL_LOCKS: '0', GIT_ALLOW_PROTOCOL: 'none', LC_ALL: 'C' };
  }

  /** What git prints, or undefined if it fails. */
  attempt(...args: string[]): Promise<string | undefined> {
    return this.run(args).then(
      (output) => output.trim(),
      () => undefined,
    );
  }

  /** Switches off the programs that the configuration names, because a caller that may only read must start none. */
  async status(): Promise<string> {
    const configured = (await this.attempt('config', '-z', '--get-regexp', PROGRAM_KEYS)) ?? '';
    const switchedOff = configured.split('\0').flatMap((entry) => {
      const [key = '', ...lines] = entry.split('\n');
      if (!key || Object.values(LFS_FILTER).includes(lines.join('\n'))) return [];
      return [key, key.replace(/\w+$/, 'required')].map((each) => `--config-env=${each}=BERTH_EMPTY`);
    });
    const lfs = hasLfs(this.env) ? ['-c', `filter.lfs.process=${LFS_FILTER.process}`] : [];
    return this.run([
      ...switchedOff,
      ...lfs,
      'status',
      '--porcelain=v2',
      '--branch',
      '-unormal',
      '--ignore-submodules=dirty',
    ]);
  }

  private run(args: string[]): Promise<string> {
    const { top, signal } = this;
    const place = [`--git-dir=${join(top, '.git')}`, `--work-tree=${top}`, '-c', 'core.fsmonitor='];
    const env = { ...this.env, BERTH_EMPTY: '' };
    const options = { cwd: top, env, signal, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    return new Promise((resolve, reject) => {
      execFile('git', [...place, ...args], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const cause = stderr.trim().slice(0, 300) || (error.killed ? 'it took too long' : `error ${error.code}`);
        reject(new BerthError('E_PRECONDITION_FAILED', `git cannot read the repository: ${cause}`));
      });
    });
  }
}
