import { finished, PassThrough, type Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { OperatorError } from './operator-error.ts';
import type { ProgramResult, ProgramRun } from './run-program.ts';

/** With GNU tar, a file that is mostly holes costs only what it holds. */
const SPARSE = process.platform === 'linux' ? ['--sparse'] : [];
const CHANGED = /: (file changed as we read it|File removed before we read it|File shrank.*|.*No such file.*)$/;
const UNREADABLE = /: Permission denied$/;
const HARMLESS = /: (socket ignored|Exiting with failure status.*|Error exit delayed.*)$/;

/** A folder, and the way to run `tar` where it can be seen. */
export interface TarTarget {
  /** What an error calls the folder. */
  name: string;
  /** The folder as `tar` sees it. */
  path: string;
  /** Files keep their owners, by number. Otherwise they are unpacked as the user who runs `tar`. */
  keepsOwners?: boolean;
  run(run: ProgramRun): Promise<ProgramResult>;
}

export interface PackResult {
  /** Whether a file changed while it was read. */
  changed: boolean;
  /** Files that were left out, relative to the folder. */
  unreadable: string[];
}

/** Writes the folder to `output` as a tar archive, and ends `output`. */
export async function packTar(target: TarTarget, output: Writable, signal: AbortSignal): Promise<PackResult> {
  const command = [
    'tar',
    '-c',
    ...SPARSE,
    ...(target.keepsOwners ? ['--numeric-owner'] : []),
    '-f',
    '-',
    '-C',
    target.path,
    '.',
  ];
  let hasOutput = false;
  const stdout = new PassThrough().once('data', () => {
    hasOutput = true;
  });
  const [, { exitCode, stderr }] = await Promise.all([
    pipeline(stdout, output),
    target.run({ command, stdout, signal }).finally(() => stdout.end()),
  ]);
  // The last line may have been cut short.
  const lines = stderr.split('\n').slice(0, -1);
  const warnings = lines.filter((line) => !HARMLESS.test(line));
  const isExplained = warnings.length > 0 && warnings.every((line) => CHANGED.test(line) || UNREADABLE.test(line));
  const hasFinished = exitCode === 0 || (exitCode <= 2 && isExplained && hasOutput);
  if (!hasFinished) throw new OperatorError(`tar failed on ${target.name} (${exitCode}): ${stderr.slice(-500).trim()}`);
  return {
    changed: warnings.some((line) => CHANGED.test(line)),
    unreadable: warnings.filter((line) => UNREADABLE.test(line)).map((line) => line.split(': ')[1] ?? line),
  };
}

/** Unpacks a tar archive into the folder, which exists. */
export async function unpackTar(target: TarTarget, archive: Readable): Promise<void> {
  const owners = target.keepsOwners ? ['--same-owner', '--numeric-owner'] : ['--no-same-owner'];
  const command = ['tar', '-x', '-p', ...owners, '-f', '-', '-C', target.path];
  // An archive that fails, or has failed, ends the input. So `tar` ends by itself, however late it starts.
  const stdin = archive.pipe(new PassThrough());
  let failure: string | undefined;
  finished(archive, { writable: false }, (error) => {
    failure = error?.message;
    stdin.end();
  });
  const { exitCode, stderr } = await target.run({ command, stdin }).finally(() => archive.unpipe(stdin));
  if (exitCode === 0 && failure === undefined) return;
  throw new OperatorError(`${target.name} could not be unpacked: ${failure ?? stderr.slice(0, 500).trim()}`);
}
