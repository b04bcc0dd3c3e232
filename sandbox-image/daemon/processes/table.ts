import { mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import { SANDBOX } from '../../protocol/layout.ts';
import type { DaemonContext } from '../context.ts';
import { Listeners } from '../ports/listeners.ts';
import { despiteFullDisk, Journal, type ProcessRecord } from './journal.ts';
import { type Launch, Launcher } from './launcher.ts';
import { type OutputFilter, ProcessOutput } from './output.ts';
import { ManagedProcess } from './process.ts';
import { expired, isWorthSweeping } from './retention.ts';
import { endTree, listFolder, newProcessId, type SystemProcess, scanProcesses, sendSignal } from './tree.ts';
import { waitFor } from './wait.ts';

const MAX_RUNNING = 128;
const COMMAND_CHARACTERS = 300;
const NAME_CHARACTERS = 100;
const EXIT_PATIENCE_MS = 5000;

export interface Start extends Launch {
  /** For a service, whose runs share an id and a log. */
  id?: string;
  name?: string;
  timeoutMs?: number;
  background: boolean;
  /** Called before the process can print anything. */
  observe?(output: ProcessOutput): void;
}

/** Every process that the workspace runs or remembers. */
export class ProcessTable {
  /** Makes the filter for each stream of each process started from now on. */
  createFilter: (isTerminal: boolean) => OutputFilter | undefined = () => undefined;
  /** Hears of a stop before it begins. */
  onStop: (id: string) => void = () => {};
  readonly listeners: Listeners;
  private readonly processes = new Map<string, ManagedProcess>();
  private readonly folder: string;
  private readonly journal: Journal;
  private readonly launcher: Launcher;
  private starting = 0;
  private endedSinceSweep = { count: 0, bytes: 0 };

  constructor(private readonly context: DaemonContext) {
    this.folder = join(context.stateDir, 'processes');
    despiteFullDisk(() => mkdirSync(this.folder, { recursive: true }));
    this.journal = new Journal(join(this.folder, 'journal.jsonl'));
    this.launcher = new Launcher(context, this.folder);
    this.listeners = new Listeners(context.paths, () => this.scan());
    this.recover();
  }

  all(): ManagedProcess[] {
    return [...this.processes.values()];
  }

  byId(id: string): ManagedProcess | undefined {
    return this.processes.get(id);
  }

  /** Commands that run, or whose children do, less the kept ones. Stopping the workspace would lose their work. */
  runningCount(): number {
    return [...this.alive()].filter((id) => !this.byId(id)?.record.kept).length;
  }

  keptCount(): number {
    return this.all().filter(({ record }) => record.kept).length;
  }

  alive(): Set<string> {
    const running = this.all().filter(({ child }) => child);
    return new Set([...running.map(({ record }) => record.id), ...this.scan().flatMap(({ owner }) => owner ?? [])]);
  }

  /** By its id, or by its name: the one that runs, else the latest. */
  find(typed: string): ManagedProcess {
    const key = typed.trim();
    const byId = this.processes.get(key.toLowerCase());
    if (byId) return byId;
    const named = this.all().filter(({ record }) => record.name === key);
    const running = named.filter(({ child }) => child);
    if (running.length > 1) {
      const ids = running.map(({ record }) => record.id).join(', ');
      throw new BerthError('E_CONFLICT', `Several processes are named ${key}. Give one of their ids: ${ids}.`);
    }
    const found = running[0] ?? named.at(-1);
    if (found) return found;
    throw new BerthError(
      'E_NOT_FOUND',
      `This workspace has no process ${key}, or it ended long ago. list_background_processes shows the ids.`,
    );
  }

  async start(start: Start): Promise<ManagedProcess> {
    this.checkRoom();
    const id = start.id ?? newProcessId();
    const isTerminal = start.terminal !== undefined;
    const filters = { stdout: this.createFilter(isTerminal), stderr: this.createFilter(isTerminal) };
    const output = new ProcessOutput(this.logPath(id), { filters, continuesLog: start.id !== undefined });
    start.observe?.(output);
    this.starting++;
    const { child, cwd } = await this.launcher
      .launch(id, start, output)
      .catch((error) => {
        output.end();
        throw error;
      })
      .finally(() => this.starting--);
    const record: ProcessRecord = {
      id,
      pid: child.pid,
      status: 'running',
      exitCode: null,
      signal: null,
      timedOut: false,
      name: start.name?.trim().slice(0, NAME_CHARACTERS) || null,
      command: shortened(start.command),
      cwd,
      tty: isTerminal,
      startedAt: new Date().toISOString(),
      killAt: start.timeoutMs ? new Date(Date.now() + start.timeoutMs).toISOString() : undefined,
      endedAt: null,
      background: start.background,
    };
    const started = new ManagedProcess(record, output, child);
    this.processes.set(id, started);
    this.journal.append(record);
    const timer = start.timeoutMs ? setTimeout(() => this.timeOut(started), start.timeoutMs) : undefined;
    started.onEnd(() => {
      clearTimeout(timer);
      record.killAt = undefined;
      this.recordEnd(started);
    });
    return started;
  }

  /** Ends a process for good, even a kept one. */
  stop(target: ManagedProcess, signal?: NodeJS.Signals): Promise<number> {
    this.onStop(target.record.id);
    return this.end(target, signal);
  }

  /** Ends a process and all that it started. Returns how many of the system's processes that was. */
  async end(target: ManagedProcess, signal: NodeJS.Signals = 'SIGTERM'): Promise<number> {
    const { id, pid, tty, timedOut } = target.record;
    if (target.child && !timedOut) target.record.wasStopped = true;
    const members = (): number[] => {
      const pids = this.scan().flatMap((found) => (found.owner === id ? found.pid : []));
      // Without /proc, its process group is all that is known of a tree.
      return pids.length === 0 && target.child && sendSignal(-pid, 0) ? [-pid] : pids;
    };
    // An interactive shell ignores TERM, and leaves when its terminal hangs up.
    const count = await endTree(members, tty && signal === 'SIGTERM' ? [signal, 'SIGHUP'] : [signal]);
    await waitFor(target, { ms: EXIT_PATIENCE_MS }, { from: 0, listeners: this.listeners });
    return count;
  }

  /** The workspace's own processes. Without a sandbox, /proc shows the whole machine's as well. */
  scan(): SystemProcess[] {
    const sessions = new Map(this.all().flatMap(({ child, record }) => (child ? [[child.pid, record.id]] : [])));
    const visible = scanProcesses({ has: (id) => this.processes.has(id), sessions });
    return this.context.stateDir === SANDBOX.state ? visible : visible.filter(({ owner }) => owner);
  }

  private checkRoom(): void {
    let open = this.starting;
    for (const { child, output } of this.processes.values()) if (child || output.growing) open++;
    if (open < MAX_RUNNING) return;
    throw new BerthError(
      'E_BUSY',
      `${MAX_RUNNING} commands are running, which is the limit. list_background_processes shows them, and stop_background_process ends one.`,
    );
  }

  private timeOut(target: ManagedProcess): void {
    target.record.timedOut = true;
    void this.stop(target);
  }

  private recordEnd({ record, output }: ManagedProcess): void {
    this.journal.append(record);
    this.endedSinceSweep.count++;
    this.endedSinceSweep.bytes += output.log.size;
    if (!isWorthSweeping(this.endedSinceSweep)) return;
    this.endedSinceSweep = { count: 0, bytes: 0 };
    // After the reply has left.
    setTimeout(() => this.sweep(), 1);
  }

  private sweep(): void {
    const alive = this.alive();
    const ended = this.all().filter(({ record, output }) => !alive.has(record.id) && !output.growing && !record.kept);
    for (const old of expired(ended)) {
      this.processes.delete(old.record.id);
      old.output.remove();
    }
    this.journal.replace(this.all().map(({ record }) => record));
  }

  private recover(): void {
    for (const record of this.journal.load()) {
      record.kept = undefined;
      if (record.status === 'running') {
        Object.assign(record, { status: 'interrupted', background: true, endedAt: new Date().toISOString() });
        record.killAt = undefined;
      }
      this.processes.set(record.id, new ManagedProcess(record, new ProcessOutput(this.logPath(record.id))));
    }
    for (const file of listFolder(this.folder)) {
      if (file.endsWith('.log') && !this.processes.has(basename(file, '.log'))) {
        rmSync(join(this.folder, file), { force: true, recursive: true });
      }
    }
    if (this.processes.size > 0) this.sweep();
  }

  private logPath(id: string): string {
    return `${this.folder}/${id}.log`;
  }
}

export function shortened(command: string): string {
  // Copied through a buffer: a slice would keep the whole command in memory, and may end within a character.
  return command.length > COMMAND_CHARACTERS ? `${Buffer.from(command.slice(0, COMMAND_CHARACTERS))}…` : command;
}
