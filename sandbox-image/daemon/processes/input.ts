import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { BerthError } from '../../protocol/errors.ts';
import type { Child, TerminalSize } from './child.ts';
import { encodeKey } from './keys.ts';
import type { ManagedProcess } from './process.ts';
import { sendSignal } from './tree.ts';

const MAX_UNREAD_BYTES = 1024 * 1024;
/** Programs take keys that arrive together for a paste, and Escape with a key close behind it for Alt. */
const KEY_PAUSE_MS = 10;
const ESCAPE_PAUSE_MS = 60;
const [CTRL_C, CTRL_D, ESCAPE] = ['\x03', '\x04', '\x1b'];

export interface Typing {
  text?: string;
  keys?: string[];
  eof?: boolean;
}

export function terminalOf(target: ManagedProcess): NonNullable<Child['terminal']> {
  const { terminal } = runningChild(target);
  if (terminal) return terminal;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    `Process ${target.record.id} has no terminal. start_background_process with tty: true gives a process one.`,
  );
}

export function resize(target: ManagedProcess, { cols, rows }: Partial<TerminalSize>): void {
  const terminal = terminalOf(target);
  terminal.resize(terminalSize({ cols, rows }, terminal.screen.size));
}

/** A size outside the bounds is brought within them, since a viewer's window can be any size. */
export function terminalSize(
  { cols, rows }: Partial<TerminalSize>,
  otherwise: TerminalSize = { cols: 120, rows: 30 },
): TerminalSize {
  const within = (value: number, most: number): number => Math.min(most, Math.max(2, Math.floor(value)));
  return { cols: within(cols ?? otherwise.cols, 500), rows: within(rows ?? otherwise.rows, 200) };
}

export async function type(target: ManagedProcess, { text = '', keys = [], eof }: Typing): Promise<void> {
  const { terminal, pid } = runningChild(target);
  const strokes = keys.map((key) => encodeKey(key, terminal?.screen.usesApplicationKeys ?? false));
  if (terminal) {
    // The Enter key sends a carriage return, and programs in raw mode know no other.
    const typed = [text.replace(/\r?\n/g, '\r'), ...strokes].filter(Boolean);
    // On a line that has begun, the first Ctrl+D only hands that line over.
    if (eof) typed.push(...(typed.length > 0 && !typed.at(-1)?.endsWith('\r') ? [CTRL_D, CTRL_D] : [CTRL_D]));
    await typeOnTerminal(openInput(target), typed);
    return;
  }
  // A pipe knows no keys, so these do what a terminal would have made of them.
  const data = text + strokes.map((stroke) => ({ '\r': '\n', [CTRL_C]: '', [CTRL_D]: '' })[stroke] ?? stroke).join('');
  if (data) openInput(target).write(data);
  if (eof || strokes.includes(CTRL_D)) target.child?.input?.end();
  if (strokes.includes(CTRL_C)) sendSignal(-pid, 'SIGINT');
}

async function typeOnTerminal(input: Writable, strokes: string[]): Promise<void> {
  for (const [index, stroke] of strokes.entries()) {
    if (index > 0) await sleep(strokes[index - 1] === ESCAPE ? ESCAPE_PAUSE_MS : KEY_PAUSE_MS);
    if (input.writable) input.write(stroke);
  }
}

function runningChild({ child, record }: ManagedProcess): Child {
  if (child) return child;
  const how =
    record.status === 'interrupted'
      ? 'was interrupted when its workspace stopped'
      : `has exited (${record.signal ?? `code ${record.exitCode}`})`;
  throw new BerthError(
    'E_CONFLICT',
    `Process ${record.id} ${how}, so it takes no input. read_process_output shows its last output.`,
  );
}

function openInput(target: ManagedProcess): Writable {
  const { input } = runningChild(target);
  const { id } = target.record;
  if (!input?.writable) {
    throw new BerthError(
      'E_CONFLICT',
      `The input of process ${id} is closed. A process from start_background_process takes input until eof.`,
    );
  }
  if (input.writableLength > MAX_UNREAD_BYTES) {
    throw new BerthError('E_BUSY', `Process ${id} has not read its earlier input. Wait for it, or stop it.`);
  }
  return input;
}
