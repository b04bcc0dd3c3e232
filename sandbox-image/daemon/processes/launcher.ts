import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import type { DaemonContext } from '../context.ts';
import { explainSystemError } from '../system-errors.ts';
import type { Child, TerminalSize } from './child.ts';
import { despiteFullDisk } from './journal.ts';
import type { ProcessOutput } from './output.ts';
import { spawnOnPipes } from './piped-child.ts';
import { ID_VARIABLE, MARK_WITH_ID } from './tree.ts';

export interface Launch {
  command: string;
  cwd?: string;
  env?: Record<string, string>;
  /** Its input is a pipe, and not /dev/null. */
  withInput: boolean;
  terminal?: TerminalSize;
}

/** With nobody to answer, a pager, an editor or a password prompt would wait for ever. */
const WITHOUT_TERMINAL = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
  // On a pipe Python holds its output back, and a wait for a line of it would never end.
  PYTHONUNBUFFERED: '1',
};
const WITH_TERMINAL = { TERM: 'xterm-256color' };

/** Bash reads this before the command, at no cost of a process, and the command's own text stays as it was typed. */
const PRELUDE = `{ ${MARK_WITH_ID}; echo 500 >/proc/self/oom_score_adj; } 2>/dev/null
if [ -n "\${BERTH_CLOSE_FDS-}" ]; then
  for BERTH_FD in /dev/fd/*; do BERTH_FD=\${BERTH_FD##*/}; [[ $BERTH_FD = [012*] ]] || eval "exec $BERTH_FD>&-"; done
fi
unset BASH_ENV BERTH_CLOSE_FDS BERTH_FD
if [ -n "\${BERTH_BASH_ENV-}" ]; then export BASH_ENV=$BERTH_BASH_ENV; unset BERTH_BASH_ENV; . "$BASH_ENV"; fi
`;

/** Linux's limit on one argument or variable. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** Turns a command into a running shell. */
export class Launcher {
  private readonly shell = findShell();
  private readonly prelude: string;
  private usedTerminal = false;

  constructor(
    private readonly context: DaemonContext,
    folder: string,
  ) {
    this.prelude = join(folder, 'prelude.sh');
    despiteFullDisk(() => writeFileSync(this.prelude, PRELUDE));
  }

  async launch(id: string, launch: Launch, output: ProcessOutput): Promise<{ child: Child; cwd: string }> {
    const { command, terminal } = launch;
    checkArgument('The command', command);
    for (const [name, value] of Object.entries(launch.env ?? {})) checkVariable(name, value);
    const cwd = this.folderOf(launch.cwd);
    const env: Record<string, string> = {
      LANG: 'C.UTF-8',
      ...(await this.context.environment.variables()),
      ...(terminal ? WITH_TERMINAL : WITHOUT_TERMINAL),
      ...launch.env,
      [ID_VARIABLE]: id,
    };
    if (env.BASH_ENV) env.BERTH_BASH_ENV = env.BASH_ENV;
    env.BASH_ENV = this.prelude;
    // node-pty leaves each terminal's master side open to later children, which would keep it from ever hanging up.
    this.usedTerminal ||= terminal !== undefined;
    if (this.usedTerminal) env.BERTH_CLOSE_FDS = '1';
    const invocation = { file: this.shell, args: ['--norc', '-c', '--', command], cwd, env };
    try {
      const child = terminal
        ? (await import('./terminal-child.ts')).spawnOnTerminal(invocation, output, terminal)
        : await spawnOnPipes(invocation, output, launch.withInput);
      return { child, cwd: this.context.paths.display(cwd) };
    } catch (error) {
      if (errnoOf(error) === 'E2BIG') throw tooLarge('The command with its variables');
      throw explainSystemError(error, existsSync(this.shell) ? 'The working folder' : 'The shell, bash,');
    }
  }

  private folderOf(typed: string | undefined): string {
    const { paths } = this.context;
    if (!typed) return paths.root;
    const folder = paths.resolve(typed);
    try {
      if (statSync(folder).isDirectory()) return folder;
    } catch (error) {
      throw explainSystemError(error, typed);
    }
    throw new BerthError('E_NOT_A_DIRECTORY', `${typed} is a file. Give a folder as cwd.`);
  }
}

/** Found once, so that a command's own PATH cannot lose it. */
function findShell(): string {
  const candidates = (process.env.PATH ?? '').split(':').map((folder) => join('/', folder, 'bash'));
  return candidates.find(existsSync) ?? '/bin/bash';
}

function checkVariable(name: string, value: string): void {
  if (!/^[^=\0]+$/.test(name)) {
    const shown = JSON.stringify(name.slice(0, 100));
    throw new BerthError('E_INVALID_ARGUMENT', `${shown} cannot name a variable. Give env as {"NAME": "value"}.`);
  }
  checkArgument(`The variable ${name.slice(0, 100)}`, `${name}=${value}`);
}

function checkArgument(subject: string, text: string): void {
  if (text.includes('\0')) {
    throw new BerthError('E_INVALID_ARGUMENT', `${subject} holds a NUL character. Remove it, or send it as stdin.`);
  }
  if (Buffer.byteLength(text) > MAX_ARGUMENT_BYTES) throw tooLarge(subject);
}

function tooLarge(subject: string): BerthError {
  return new BerthError(
    'E_TOO_LARGE',
    `${subject} is more than Linux passes to a program (128 KB each). Send the bulk as stdin, or put it in a file with write_text_file.`,
  );
}
