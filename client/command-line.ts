import { constants } from 'node:os';
import { shellWord } from '../sandbox-image/protocol/shell.ts';
import type { Exit } from './channel.ts';

/** Text is for bash to read. A list is a program and its arguments, which arrive exactly. */
export function commandLine(command: string | string[]): string {
  return typeof command === 'string' ? command : command.map(shellWord).join(' ');
}

/** As a shell reports it: the exit code, or 128 and the number of the signal. */
export function statusOf({ exitCode, signal }: Exit): number {
  return exitCode ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
}
