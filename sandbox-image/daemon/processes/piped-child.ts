import type { Readable } from 'node:stream';
import type { Child, Exit, Invocation, Plumbing, Program } from './child.ts';
import type { ProcessOutput } from './output.ts';

/** How long an ended command's output is waited for while something that it left behind holds its pipes. */
const DRAIN_MS = 50;

let starter: { startProgram(invocation: Invocation, plumbing: Plumbing): Program | Promise<Program> } | undefined;

export async function spawnOnPipes(invocation: Invocation, output: ProcessOutput, withInput: boolean): Promise<Child> {
  starter ??= await (process.platform === 'linux' ? import('./posix-spawn.ts') : import('./node-spawn.ts'));
  const accept: Plumbing['accept'] = (chunk, channel) => output.accept(chunk, channel);
  const { pid, input, outputs, ended } = await starter.startProgram(invocation, { withInput, accept });
  const closed = Promise.all(outputs.map(endOf)).then(() => output.end());
  // A program is free to close its input. Writers learn of it from `writable`.
  input?.on('error', () => {});
  let hasEnded = false;
  const flow = {
    pause(): void {
      if (!hasEnded) for (const source of outputs) source.pause();
    },
    resume(): void {
      for (const source of outputs) source.resume();
    },
  };
  const exited = new Promise<Exit>((resolve) => {
    ended.then((exit) => {
      input?.destroy();
      hasEnded = true;
      flow.resume();
      const finish = (): void => {
        clearTimeout(timer);
        resolve(exit);
      };
      // The immediate lets the event loop read the pipes once more, however late the timer fired.
      const timer = output.growing ? setTimeout(() => setImmediate(finish), DRAIN_MS) : undefined;
      closed.then(finish);
    });
  });
  return { pid, input, flow, exited };
}

function endOf(source: Readable): Promise<void> {
  return new Promise((resolve) => {
    source.once('end', resolve).once('error', () => resolve());
  });
}
