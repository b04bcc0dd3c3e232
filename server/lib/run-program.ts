import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';

const KEPT_CHARACTERS = 64 * 1024;

export interface ProgramRun {
  command: string[];
  /** Must end, and never fail: a job can take long to start, and would miss the failure. */
  stdin?: NodeJS.ReadableStream;
  /** Receives the output, and is not ended. Without it the result holds the first 64 KB. */
  stdout?: NodeJS.WritableStream;
  signal?: AbortSignal;
}

export interface ProgramResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

function keepHead(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    text += chunk.slice(0, KEPT_CHARACTERS - text.length);
  });
  return () => text;
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // All of it has ended.
  }
}

/** Runs a program on this machine to its end, in a session of its own. Cancelling kills all that it started. */
export async function runProgram(run: ProgramRun & { env: NodeJS.ProcessEnv; cwd: string }): Promise<ProgramResult> {
  const { command, env, cwd, signal } = run;
  const child = spawn(command[0] as string, command.slice(1), {
    env,
    cwd,
    signal,
    killSignal: 'SIGKILL',
    detached: true,
  });
  // A write error is ignored, since a program that stops reading says why through its exit code.
  child.stdin.on('error', () => {});
  if (run.stdin) run.stdin.pipe(child.stdin);
  else child.stdin.end();
  run.stdout?.once('error', () => child.stdout.destroy());
  if (run.stdout) child.stdout.pipe(run.stdout, { end: false });
  const stdout = run.stdout ? undefined : keepHead(child.stdout);
  const stderr = keepHead(child.stderr);
  const [exitCode] = await once(child, 'close').catch((error) => {
    if (child.pid) killGroup(child.pid);
    throw error;
  });
  return { exitCode: exitCode ?? 1, stdout: stdout?.() ?? '', stderr: stderr() };
}
