import { spawn } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** Linux: a descriptor that names a file without having it open. */
const O_PATH = 0o10000000;
const BATCH = 12;
const MAX_SPARE = 48;
const HELPER_TIMEOUT_MS = 5000;
const MAKE_PIPES = `for _ in {1..${BATCH}}; do exec {fd}< <(:); fds+=($fd); done; wait; echo "\${fds[*]}"; read`;

export interface Pipe {
  read: number;
  write: number;
  /** `reusable` says that every holder of either end has closed it. */
  release(reusable: boolean): void;
}

/**
 * Real pipes for commands. What Node calls a pipe is a socket, on which `echo > /dev/stderr` and `cat /dev/stdin` fail.
 * Node cannot make a real one, so a shell makes a few, and they are opened afresh through /proc for each command.
 */
export class PipeSupply {
  private readonly spare: number[] = [];
  private refilling: Promise<boolean> | undefined;

  constructor(private readonly shell: string) {}

  /** Undefined where there are none to be had, as on a system without /proc. */
  async take(count: number): Promise<Pipe[] | undefined> {
    if (process.platform !== 'linux') return undefined;
    while (this.spare.length < count) {
      this.refilling ??= this.refill().finally(() => {
        this.refilling = undefined;
      });
      if (!(await this.refilling)) return undefined;
    }
    return this.spare.splice(-count).map((anchor) => this.open(anchor));
  }

  private open(anchor: number): Pipe {
    const path = `/proc/self/fd/${anchor}`;
    return {
      // Node sets the blocking mode that each side needs when it hands an end to a child or to a socket.
      read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
      write: openSync(path, constants.O_WRONLY | constants.O_NONBLOCK),
      release: (reusable) => {
        if (reusable && this.spare.length < MAX_SPARE) this.spare.push(anchor);
        else closeSync(anchor);
      },
    };
  }

  private async refill(): Promise<boolean> {
    try {
      const helper = spawn(this.shell, ['--norc', '-c', MAKE_PIPES], {
        env: {},
        stdio: ['pipe', 'pipe', 'ignore'],
        timeout: HELPER_TIMEOUT_MS,
      });
      helper.on('error', () => {});
      try {
        for await (const line of createInterface(helper.stdout)) {
          for (const descriptor of line.split(' ').filter(Boolean)) this.adopt(`/proc/${helper.pid}/fd/${descriptor}`);
          return line !== '';
        }
      } finally {
        helper.stdin.destroy();
      }
    } catch {
      // The command then gets Node's sockets, or fails with the same cause, which it can report.
    }
    return false;
  }

  private adopt(path: string): void {
    const anchor = openSync(path, O_PATH);
    const { read, write } = this.open(anchor);
    closeSync(read);
    closeSync(write);
    this.spare.push(anchor);
  }
}
