import { readSync, writeSync } from 'node:fs';
import { type Readable, Writable } from 'node:stream';
import { type IPty, spawn } from 'node-pty';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import { type Child, type Exit, type Invocation, signalName, type TerminalSize } from './child.ts';
import type { ProcessOutput } from './output.ts';
import { Screen } from './screen.ts';

const MAX_UNDRAWN_BYTES = 256 * 1024;
const WRITE_RETRY_MS = 10;
/** More than a terminal can hold, and a bound in case something left behind keeps printing. */
const LAST_READS = 64;
/** node-pty returns its result through a closed handle scope, whose memory is freed if it held over about 1,000 values. */
const MAX_VARIABLES = 800;

/** node-pty's master side, which its typings leave out. */
interface Master {
  fd: number;
  _socket: Readable;
}

export function spawnOnTerminal(
  { file, args, cwd, env }: Invocation,
  output: ProcessOutput,
  size: TerminalSize,
): Child {
  if (Object.keys(env).length > MAX_VARIABLES) {
    throw new BerthError(
      'E_TOO_LARGE',
      `A terminal takes ${MAX_VARIABLES} variables, the workspace's own included. Put the rest in a file, and source it.`,
    );
  }
  const pty = spawn(file, args, { cwd, env, ...size }) as IPty & Master;
  const input = writerOf(pty);
  const screen = new Screen(size, input);
  // node-pty sets the terminal's UTF-8 mode only if it also decodes. Latin-1 gives the bytes back unchanged.
  pty._socket.setEncoding('latin1');
  pty.onData((data) => output.accept(Buffer.from(data, 'latin1'), 'stdout'));
  readBeforeClosing(pty, (chunk) => output.accept(chunk, 'stdout'));

  let undrawn = 0;
  const stopDrawing = output.listen((chunk) => {
    undrawn += chunk.length;
    if (undrawn > MAX_UNDRAWN_BYTES) pty.pause();
    screen.write(Buffer.from(chunk), () => {
      undrawn -= chunk.length;
      if (undrawn === 0) pty.resume();
    });
  });

  const exited = new Promise<Exit>((resolve) => {
    pty.onExit(async ({ exitCode, signal }) => {
      input.destroy();
      output.end();
      stopDrawing();
      await screen.drawn();
      screen.close();
      resolve(signal ? { exitCode: null, signal: signalName(signal) } : { exitCode, signal: null });
    });
  });
  const resize = (next: TerminalSize): void => {
    if (!pty._socket.destroyed) pty.resize(next.cols, next.rows);
    screen.resize(next);
  };
  return { pid: pty.pid, input, terminal: { screen, resize }, exited };
}

/** Node takes a hang-up for the end of output, and node-pty closes soon after an exit, both with output still unread. */
function readBeforeClosing({ fd, _socket: socket }: Master, accept: (chunk: Buffer) => void): void {
  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    socket.destroy = destroy;
    while (socket.read() !== null);
    const buffer = Buffer.allocUnsafe(4096);
    try {
      for (let reads = 0; reads < LAST_READS; reads++) accept(buffer.subarray(0, readSync(fd, buffer)));
    } catch {
      // An empty terminal answers with an error.
    }
    return destroy(error);
  };
}

/** node-pty's own `write` queues without bound, and spins while the program does not read. */
function writerOf(master: Master): Writable {
  const write = (chunk: Buffer, done: (error?: Error) => void): void => {
    if (master._socket.destroyed) return void done(new Error('The terminal is closed.'));
    let written = 0;
    try {
      written = writeSync(master.fd, chunk);
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') return void done(error as Error);
    }
    if (written === chunk.length) done();
    else setTimeout(write, written > 0 ? 0 : WRITE_RETRY_MS, chunk.subarray(written), done);
  };
  return new Writable({ write: (chunk, _encoding, done) => write(chunk, done) })
    .on('error', () => {})
    .setMaxListeners(0);
}
