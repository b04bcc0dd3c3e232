import type { Writable } from 'node:stream';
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
  terminal?: { screen: Screen; resize(size: TerminalSize): void };
  /** Settles once all that the program itself printed has been passed on. */
  exited: Promise<Exit>;
}
