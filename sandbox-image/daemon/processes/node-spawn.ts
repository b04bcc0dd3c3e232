import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Exit, Invocation, Plumbing, Program } from './child.ts';

/** For systems other than Linux, where a workspace has no sandbox. */
export async function startProgram(
  { file, args, cwd, env }: Invocation,
  { withInput, accept }: Plumbing,
): Promise<Program> {
  const stdio = [withInput ? 'pipe' : 'ignore', 'pipe', 'pipe'] as const;
  const child = spawn(file, args, { argv0: 'bash', cwd, env, detached: true, stdio: [...stdio] });
  if (child.pid === undefined) throw (await once(child, 'error'))[0];
  return {
    pid: child.pid,
    ended: new Promise<Exit>((resolve) => child.once('exit', (exitCode, signal) => resolve({ exitCode, signal }))),
    input: child.stdin ?? undefined,
    outputs: (['stdout', 'stderr'] as const).map((channel) =>
      (child[channel] as Readable).on('data', (chunk: Buffer) => accept(chunk, channel)),
    ),
  };
}
