import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { SandboxJob, SandboxJobResult } from '../../kernel/workspaces/runtime.ts';
import type { Launch } from './launcher.ts';

const KEPT_CHARACTERS = 64 * 1024;

function keepHead(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    text += chunk.slice(0, KEPT_CHARACTERS - text.length);
  });
  return () => text;
}

export async function runLocalJob(
  { command: [program, ...args], env, cwd, cleanUp }: Launch,
  job: SandboxJob,
): Promise<SandboxJobResult> {
  try {
    const child = spawn(program as string, args, { env, cwd, signal: job.signal, killSignal: 'SIGKILL' });
    // A program that stops reading says why through its exit code.
    child.stdin.on('error', () => {});
    if (job.stdin) job.stdin.on('error', () => child.kill('SIGKILL')).pipe(child.stdin);
    else child.stdin.end();
    job.stdout?.once('error', () => child.stdout.destroy());
    if (job.stdout) child.stdout.pipe(job.stdout, { end: false });
    const stdout = job.stdout ? undefined : keepHead(child.stdout);
    const stderr = keepHead(child.stderr);
    const [exitCode] = await once(child, 'close');
    return { exitCode: exitCode ?? 1, stdout: stdout?.() ?? '', stderr: stderr() };
  } finally {
    cleanUp?.();
  }
}
