import type { Readable, Writable } from 'node:stream';

export interface ExecOptions {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string | Uint8Array | Readable;
  /** Gets the output as it comes, and is not ended. Without it, the result holds the output as text. */
  stdout?: Writable;
  stderr?: Writable;
  /** Stops the command, and all that it started. */
  signal?: AbortSignal;
}

export interface ExecResult {
  /** As a shell reports it: after a signal, 128 and its number. */
  exitCode: number;
  signal: string | null;
  /** Empty if it went to a stream. */
  stdout: string;
  stderr: string;
}

export interface Workspace {
  readonly name: string;
  /** Text is read by bash, and a list is a program with its arguments. A command that fails is a result, not an error. */
  exec(command: string | string[], options?: ExecOptions): Promise<ExecResult>;
  /** Saves a file, or a folder as a `.tar.gz`. `to` is replaced only once all of it has come. */
  download(path: string, to: string): Promise<void>;
  upload(from: string, path: string): Promise<void>;
  /** It can be recovered for some days. */
  delete(): Promise<void>;
}
