import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { Coverage } from '../../protocol/search.ts';
import type { Scope } from './scope.ts';

const TIMEOUT_MS = 40_000;
const MAX_STDERR_CHARACTERS = 64 * 1024;
const UNREADABLE = /^rg: \.\/.*\(os error \d+\)$/gm;

/** Takes ripgrep's output as it comes, and says when it has had enough. */
export interface Collector {
  readonly isEmpty: boolean;
  readonly full: 'max_results' | 'size' | undefined;
  push(chunk: Buffer): void;
}

export interface RipgrepRun {
  program: string;
  stateDir: string;
  args: string[];
  scope: Scope;
  collector: Collector;
  signal: AbortSignal;
}

/** Runs ripgrep until it ends, the collector is full or time is up. */
export async function runRipgrep(run: RipgrepRun): Promise<Coverage> {
  const { scope, collector } = run;
  const { failed, timedOut, stderr } = scope.run ? await executeWithRules(run, scope.run) : { stderr: '' };
  const unreadable = stderr.match(UNREADABLE)?.length ?? 0;
  if (timedOut && collector.isEmpty) {
    throw new BerthError(
      'E_SEARCH_TIMEOUT',
      `The search of ${scope.name} found nothing in ${TIMEOUT_MS / 1000} s and was stopped. Narrow it with path or a glob.`,
    );
  }
  if (failed && unreadable === 0 && collector.isEmpty) throw refusal(stderr);
  const truncatedBy = collector.full ?? (timedOut ? 'time' : undefined);
  return { path: scope.name, skippedIgnored: scope.skipsIgnored, unreadable, truncated: !!truncatedBy, truncatedBy };
}

async function executeWithRules(run: RipgrepRun, place: NonNullable<Scope['run']>): ReturnType<typeof execute> {
  if (place.ignoreRules === undefined) return execute(run, place);
  const file = join(run.stateDir, `search-${randomUUID()}`);
  let args = run.args;
  try {
    writeFileSync(file, place.ignoreRules);
    args = ['--ignore-file', file, ...args];
  } catch {
    // The rules only save time, so a full disk does not stop a search.
  }
  return execute({ ...run, args }, place).finally(() => rmSync(file, { force: true }));
}

function execute(
  { program, args, collector, signal }: RipgrepRun,
  { cwd, args: scopeArgs }: NonNullable<Scope['run']>,
): Promise<{ failed?: boolean; timedOut?: boolean; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, ['--no-config', '--null', ...args, ...scopeArgs], {
      cwd,
      env: {},
      signal,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let stderr = '';
    const stop = (timedOut: boolean): void => {
      clearTimeout(timer);
      child.kill('SIGKILL');
      child.stdout.destroy();
      resolve({ timedOut, stderr });
    };
    const timer = setTimeout(stop, TIMEOUT_MS, true);
    child.on('error', (error: NodeJS.ErrnoException) => {
      clearTimeout(timer);
      // The error names the program, but it is the folder that may be closed.
      reject(error.code === 'EACCES' ? Object.assign(error, { path: cwd }) : error);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      if (stderr.length < MAX_STDERR_CHARACTERS) stderr += chunk;
    });
    child.stdout.on('data', (chunk: Buffer) => {
      collector.push(chunk);
      if (collector.full) stop(false);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code !== null) return resolve({ failed: code > 1, stderr });
      reject(new BerthError('E_BUSY', 'The search was killed, perhaps for lack of memory. Narrow it and try again.'));
    });
  });
}

function refusal(stderr: string): BerthError {
  // When both of its engines refuse a pattern, ripgrep prints both complaints. The first is the clearer.
  const complaint = (/~+\n([^~].*?)\n~+/s.exec(stderr)?.[1] ?? stderr).replace(/^rg: /, '').trim().slice(0, 2000);
  const advice = /glob/.test(complaint) ? '' : '\nliteral: true searches for the pattern as it is typed.';
  return new BerthError('E_INVALID_ARGUMENT', `The search was refused: ${complaint}${advice}`);
}
