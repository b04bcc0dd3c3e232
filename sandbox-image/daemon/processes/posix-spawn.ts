import { closeSync, constants } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable } from 'node:stream';
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';
import { type Exit, type Invocation, type Plumbing, type Program, signalName } from './child.ts';

// Linux's values, the same in glibc and musl on amd64 and arm64.
const O_CLOEXEC = 0o2000000;
const WNOHANG = 1;
const POSIX_SPAWN_SETSIGDEF = 0x04;
const POSIX_SPAWN_SETSIGMASK = 0x08;
const POSIX_SPAWN_SETSID = 0x80;
/** More than any of the C library's opaque structures below takes. The largest has 336 bytes. */
const STRUCTURE_BYTES = 1024;
const READ_BYTES = 64 * 1024;

const libc = koffi.load(null);
const pipe2 = libc.func('int pipe2(int *ends, int flags)');
const waitpid = libc.func('int waitpid(int pid, int *status, int options)');
const posixSpawn = libc.func('int posix_spawn(int *pid, str file, void *actions, void *attributes, str *, str *)');
const initActions = libc.func('int posix_spawn_file_actions_init(void *actions)');
const destroyActions = libc.func('int posix_spawn_file_actions_destroy(void *actions)');
const addDup2 = libc.func('int posix_spawn_file_actions_adddup2(void *actions, int from, int to)');
const addOpen = libc.func('int posix_spawn_file_actions_addopen(void *actions, int to, str path, int flags, int mode)');

const attributes = sessionAttributes();
const actions = Buffer.alloc(STRUCTURE_BYTES);
const answer = new Int32Array(2);
/** Every read of every process goes through this one buffer, so a flood of output makes no garbage. */
const readBuffer = Buffer.allocUnsafeSlow(READ_BYTES);
const running = new Map<number, (exit: Exit) => void>();

process.on('SIGCHLD', () => {
  // Each by its own pid: Node and node-pty wait for their children themselves.
  for (const [pid, report] of running) {
    if (waitpid(pid, answer, WNOHANG) !== pid) continue;
    running.delete(pid);
    report(exitOf(answer[0] as number));
  }
});

/**
 * Node's own `spawn` forks, which copies the daemon's page tables and takes as long as a short command. And what it
 * calls a pipe is a socket, on which `echo > /dev/stderr` and `cat /dev/stdin` fail.
 */
export function startProgram(invocation: Invocation, { withInput, accept }: Plumbing): Program {
  const pipes: Pipe[] = [];
  let pid: number;
  try {
    while (pipes.length < (withInput ? 3 : 2)) pipes.push(makePipe());
    pid = spawnWith(invocation, pipes as Pipes);
  } catch (error) {
    for (const { read, write } of pipes) for (const end of [read, write]) closeSync(end);
    throw error;
  }
  const [stdout, stderr, stdin] = pipes as Pipes;
  const ended = new Promise<Exit>((resolve) => running.set(pid, resolve));
  if (stdin) closeSync(stdin.read);
  return {
    pid,
    ended,
    input: stdin && new Socket({ fd: stdin.write, readable: false, writable: true }),
    outputs: [
      readerOf(stdout, (chunk) => accept(chunk, 'stdout')),
      readerOf(stderr, (chunk) => accept(chunk, 'stderr')),
    ],
  };
}

interface Pipe {
  read: number;
  write: number;
}
type Pipes = [stdout: Pipe, stderr: Pipe, stdin?: Pipe];

function makePipe(): Pipe {
  if (pipe2(answer, O_CLOEXEC) !== 0) check(koffi.errno());
  return { read: answer[0] as number, write: answer[1] as number };
}

function spawnWith({ file, args, cwd, env }: Invocation, [stdout, stderr, stdin]: Pipes): number {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  check(initActions(actions));
  try {
    check(stdin ? addDup2(actions, stdin.read, 0) : addOpen(actions, 0, '/dev/null', constants.O_RDONLY, 0));
    check(addDup2(actions, stdout.write, 1));
    check(addDup2(actions, stderr.write, 2));
    // The action for this needs glibc 2.29. The daemon itself uses no relative path.
    process.chdir(cwd);
    check(posixSpawn(answer, file, actions, attributes, ['bash', ...args, null], [...variables, null]));
    return answer[0] as number;
  } finally {
    destroyActions(actions);
    process.chdir('/');
  }
}

/** Its own session, so that there is no /dev/tty for a prompt to hang on, and no signal ignored or blocked as in Node. */
function sessionAttributes(): Buffer {
  const made = Buffer.alloc(STRUCTURE_BYTES);
  const flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  check(libc.func('int posix_spawnattr_init(void *)')(made));
  check(libc.func('int posix_spawnattr_setflags(void *, short)')(made, flags));
  // `sigfillset` would leave out glibc's own two signals, which the child would then ignore.
  check(libc.func('int posix_spawnattr_setsigdefault(void *, void *)')(made, Buffer.alloc(STRUCTURE_BYTES, 0xff)));
  check(libc.func('int posix_spawnattr_setsigmask(void *, void *)')(made, Buffer.alloc(STRUCTURE_BYTES)));
  return made;
}

function readerOf(pipe: Pipe, accept: (chunk: Buffer) => void): Readable {
  closeSync(pipe.write);
  const onread = { buffer: readBuffer, callback: (length: number) => accept(readBuffer.subarray(0, length)) };
  return new Socket({ fd: pipe.read, readable: true, writable: false, onread } as SocketConstructorOpts).resume();
}

function exitOf(status: number): Exit {
  const signal = status & 0x7f;
  return signal ? { exitCode: null, signal: signalName(signal) } : { exitCode: (status >> 8) & 0xff, signal: null };
}

function check(errno: number): void {
  if (errno === 0) return;
  const code = getSystemErrorName(-errno);
  throw Object.assign(new Error(`A command could not be started: ${code}`), { code });
}
