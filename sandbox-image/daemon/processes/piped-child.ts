import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { Child, Exit, Invocation } from './child.ts';
import type { Channel, ProcessOutput } from './output.ts';
import type { Pipe, PipeSupply } from './pipes.ts';

/** How long an ended command's output is waited for while something that it left behind holds its pipes. */
const DRAIN_MS = 50;
const READ_BYTES = 64 * 1024;

export class PipedSpawner {
  /** Every read of every process goes through this one buffer, so a flood of output makes no garbage. */
  private readonly buffer = Buffer.allocUnsafeSlow(READ_BYTES);

  constructor(private readonly supply: PipeSupply) {}

  async spawn({ file, args, cwd, env }: Invocation, output: ProcessOutput, withInput: boolean): Promise<Child> {
    const [stdout, stderr, stdin] = (await this.supply.take(withInput ? 3 : 2)) ?? [];
    let child: ChildProcess;
    try {
      child = spawn(file, args, {
        argv0: 'bash',
        cwd,
        env,
        // Its own session: there is no /dev/tty for a prompt to hang on.
        detached: true,
        stdio: [stdin?.read ?? (withInput ? 'pipe' : 'ignore'), stdout?.write ?? 'pipe', stderr?.write ?? 'pipe'],
      });
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
    } catch (error) {
      for (const pipe of [stdout, stderr, stdin]) if (pipe) discard(pipe);
      throw error;
    }
    const closed = Promise.all([
      this.follow(stdout, child.stdout, output, 'stdout'),
      this.follow(stderr, child.stderr, output, 'stderr'),
    ]).then(() => output.end());
    const input = stdin ? writerOf(stdin) : (child.stdin ?? undefined);
    // A program is free to close its input. Writers learn of it from `writable`.
    input?.on('error', () => {});
    const exited = new Promise<Exit>((resolve) => {
      child.once('exit', (exitCode, signal) => {
        input?.destroy();
        const finish = (): void => {
          clearTimeout(timer);
          resolve({ exitCode, signal });
        };
        // The immediate lets the event loop read the pipes once more, however late the timer fired.
        const timer = output.growing ? setTimeout(() => setImmediate(finish), DRAIN_MS) : undefined;
        closed.then(finish);
      });
    });
    return { pid: child.pid, input, exited };
  }

  private follow(pipe: Pipe | undefined, own: Readable | null, output: ProcessOutput, channel: Channel): Promise<void> {
    const source = pipe
      ? this.readerOf(pipe, (chunk) => output.accept(chunk, channel))
      : (own as Readable).on('data', (chunk: Buffer) => output.accept(chunk, channel));
    return new Promise((resolve) => {
      source.once('end', resolve).once('error', () => resolve());
    });
  }

  private readerOf(pipe: Pipe, accept: (chunk: Buffer) => void): Readable {
    closeSync(pipe.write);
    const onread = { buffer: this.buffer, callback: (length: number) => accept(this.buffer.subarray(0, length)) };
    const socket = new Socket({ fd: pipe.read, readable: true, writable: false, onread } as SocketConstructorOpts);
    return socket.once('close', (failed) => pipe.release(!failed)).resume();
  }
}

function writerOf(pipe: Pipe): Writable {
  closeSync(pipe.read);
  // Nothing tells when the last reader has gone, so this pipe never serves another command.
  pipe.release(false);
  return new Socket({ fd: pipe.write, readable: false, writable: true });
}

function discard(pipe: Pipe): void {
  closeSync(pipe.read);
  closeSync(pipe.write);
  pipe.release(true);
}
