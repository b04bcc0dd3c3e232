import { join } from 'node:path';
import type { Writable } from 'node:stream';
import type { CodeRequest, CodeResult } from '../../protocol/python.ts';
import { shellQuote } from '../../protocol/shell.ts';
import type { DaemonContext } from '../context.ts';
import type { Variables } from '../environment.ts';
import type { ProcessRecord } from '../processes/journal.ts';
import type { ManagedProcess } from '../processes/process.ts';
import type { ProcessTable } from '../processes/table.ts';
import { sendSignal } from '../processes/tree.ts';
import { Cell } from './cell.ts';
import { activated, findPython, findVenv } from './interpreter.ts';

const INTERRUPT_PATIENCE_MS = 5000;
const START_PATIENCE_MS = 30_000;

interface Launch {
  name: string;
  folder: string;
  variables: Variables;
}

interface Run extends Pick<CodeRequest, 'code' | 'timeoutMs' | 'idleMs'> {
  variables: Variables;
  /** Interrupts the code. */
  signal: AbortSignal;
}

/** A Python process that runs one piece of code at a time. It is in the process table, like any command. */
export class Session {
  /** Settles when the latest code has ended, which is after its result if it was stuck. */
  idle: Promise<void> = Promise.resolve();
  /** Interrupts the code that runs, if any does. */
  interrupt: (why: string) => void = () => {};
  private endReason: string | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly table: ProcessTable,
    private readonly process: ManagedProcess,
    private readonly requests: Writable | undefined,
    readonly folder: string,
    readonly venv: string | undefined,
    private variables: Variables,
  ) {}

  static async start({ paths, bundleDir }: DaemonContext, table: ProcessTable, launch: Launch): Promise<Session> {
    const { name, folder, variables } = launch;
    const venv = findVenv(paths, folder);
    const words = [findPython(paths, venv, variables), join(bundleDir, 'berth_session.py'), paths.root];
    const process = await table.start({
      name,
      command: `exec ${words.map(shellQuote).join(' ')} 2>&1`,
      cwd: folder,
      env: { ...activated(variables, venv), MPLBACKEND: 'agg' },
      withInput: true,
      background: true,
    });
    const requests = process.child?.input;
    // Nothing else may write here: code that was typed into the process would pass the policy unseen.
    if (process.child) process.child.input = undefined;
    return new Session(table, process, requests, folder, venv, activated(variables, venv));
  }

  get isAlive(): boolean {
    return this.process.child !== undefined && this.endReason === undefined && !this.process.record.wasStopped;
  }

  get howItEnded(): string {
    return this.endReason ?? describeEnd(this.process.record);
  }

  async end(reason: string): Promise<void> {
    if (!this.process.child) return;
    this.endReason ??= reason;
    await this.table.stop(this.process);
  }

  run({ code, variables, timeoutMs, idleMs, signal }: Run): Promise<CodeResult> {
    const { output, record } = this.process;
    const cursor = output.log.length;
    const timers: NodeJS.Timeout[] = [];
    let hasStarted = false;
    let interruption: string | undefined;
    let becomeIdle: () => void;
    this.idle = new Promise((resolve) => {
      becomeIdle = resolve;
    });
    clearTimeout(this.idleTimer);

    return new Promise((resolve) => {
      const answer = (state: 'done' | 'stuck' | 'died'): void => {
        const { about, ...printed } = cell.read();
        const status = state === 'done' ? statusOf(printed.error, interruption) : state;
        const notes = [about && `New session: ${about}.`, this.noteOn(status, interruption)].filter(Boolean);
        resolve({ status, ...printed, notes, processId: record.id, cursor });
      };
      const finish = (state: 'done' | 'died'): void => {
        for (const stop of listeners) stop();
        for (const timer of timers) clearTimeout(timer);
        this.interrupt = () => {};
        this.idleTimer = setTimeout(() => this.end('it was not used for a long time'), idleMs);
        answer(state);
        becomeIdle();
      };
      const cell = new Cell({
        started: () => {
          hasStarted = true;
          timers.push(setTimeout(() => this.interrupt(`after timeout_ms (${timeoutMs})`), timeoutMs));
          if (interruption) this.interrupt(interruption);
        },
        done: () => finish('done'),
      });
      // The kernel ignores a signal between pieces of code, so one that is asked for early waits for the start.
      this.interrupt = (why) => {
        interruption = why;
        if (hasStarted) sendSignal(-record.pid, 'SIGINT');
        timers.push(setTimeout(answer, hasStarted ? INTERRUPT_PATIENCE_MS : START_PATIENCE_MS, 'stuck'));
      };
      const cancel = (): void => this.interrupt('by task_cancel');
      signal.addEventListener('abort', cancel);
      const listeners = [
        output.listen((chunk) => cell.accept(chunk)),
        this.process.onEnd(() => finish('died')),
        () => signal.removeEventListener('abort', cancel),
      ];
      if (!this.process.child) finish('died');
      else this.requests?.write(`${JSON.stringify({ tag: cell.tag, code, env: this.changesTo(variables) })}\n`);
    });
  }

  /** So that the code sees the secrets and credentials that a command would now. Null removes a variable. */
  private changesTo(variables: Variables): Record<string, string | null> {
    const [before, now] = [this.variables, activated(variables, this.venv)];
    this.variables = now;
    const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
    return Object.fromEntries(changed.map((name) => [name, now[name] ?? null]));
  }

  private noteOn(status: CodeResult['status'], interruption = 'by a signal'): string {
    return {
      ok: '',
      error: '',
      interrupted: `The code was interrupted ${interruption}. The session keeps its variables.`,
      stuck: `The code was interrupted ${interruption}, but has not stopped. interrupt: true tries again; reset: true ends the session, with its variables.`,
      died: `The session died: ${this.howItEnded}. Its variables are gone, and the next call starts a new one.`,
    }[status];
  }
}

function statusOf(error: string | null, interruption: string | undefined): CodeResult['status'] {
  if (error === null) return 'ok';
  return interruption || /(^|\n)KeyboardInterrupt:?$/.test(error) ? 'interrupted' : 'error';
}

export function describeEnd({ status, wasStopped, signal, exitCode }: ProcessRecord): string {
  if (status === 'interrupted') return 'its workspace stopped';
  if (wasStopped) return 'its process was stopped';
  if (signal === 'SIGKILL') return 'it was killed (SIGKILL), as happens when memory runs out';
  return signal ? `it was ended by ${signal}` : `it exited with code ${exitCode}`;
}
