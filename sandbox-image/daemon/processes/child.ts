import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import type { Channel } from './output.ts';
import type { Screen } from './screen.ts';

export interface Invocation {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Exit {
  exitCode: number | null;
  signal: string | null;
}

export interface TerminalSize {
  cols: number;
  rows: number;
}

/** A started program, on pipes or on a terminal. */
export interface Child {
  pid: number;
  /** Absent if it reads from /dev/null. */
  input?: Writable;
  /** On pipes: holds its output back, until it has ended. */
  flow?: { pause(): void; resume(): void };
  terminal?: { screen: Screen; resize(size: TerminalSize): void };
  /** Settles once all that the program itself printed has been passed on. */
  exited: Promise<Exit>;
}

export interface Plumbing {
  /** Its input is a pipe, and not /dev/null. */
  withInput: boolean;
  /** The chunk is valid only until this returns. */
  accept(chunk: Buffer, channel: Channel): void;
}

/** A program on pipes as the system reports it: it may end before its output does. */
export interface Program {
  pid: number;
  input?: Writable;
  outputs: Readable[];
  ended: Promise<Exit>;
}

export function signalName(number: number): string {
  return Object.entries(constants.signals).find(([, value]) => value === number)?.[0] ?? `SIG${number}`;
}
