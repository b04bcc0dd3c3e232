import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../protocol/errors.ts';
import type { Kept } from '../../protocol/processes.ts';
import type { ServiceDefinition, ServiceStatus } from '../../protocol/services.ts';
import { terminalSize } from '../processes/input.ts';
import type { ManagedProcess } from '../processes/process.ts';
import { type ProcessTable, type Start, shortened } from '../processes/table.ts';
import { waitFor } from '../processes/wait.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
/** A run that lasts this long ends a series of crashes. */
const STEADY_MS = 30_000;
const CRASHES_TO_FAIL = 4;
const READY_MS = 30_000;
/** Without a pattern or a port, a run is taken to be ready when its first output pauses. */
const FIRST_OUTPUT = { ms: 1000, quietMs: 300 };
const CHILDREN_POLL_MS = 2000;

/** One kept process, which is started again whenever it ends. All its runs have one id and one log. */
export class Service {
  readonly status: ServiceStatus;
  /** Settles when its first run since `start` is ready, has ended, or has taken too long. */
  ready: Promise<void> = Promise.resolve();
  private readonly kept: Kept = { restarts: 0, isFailing: false };
  private supervision: { cancellation: AbortController; over: Promise<void> } | undefined;
  private crashes = 0;
  private launchedAt = 0;

  constructor(
    readonly definition: ServiceDefinition,
    private readonly table: ProcessTable,
    private readonly onChange: () => void,
  ) {
    this.status = { id: definition.id, health: 'unproven' };
    this.mark(this.kept);
  }

  /** Whether it may be about to open a port. */
  get isComingUp(): boolean {
    if (!this.supervision || this.kept.isFailing) return false;
    const { id, port } = this.definition;
    if (this.kept.startsAt) return true;
    if (performance.now() - this.launchedAt > READY_MS) return false;
    const ports = this.table.listeners.portsOf(id);
    return port === undefined ? ports.length === 0 : !ports.includes(port);
  }

  /** Does nothing if it is supervised already, or was stopped. */
  start(after: Promise<void>): void {
    if (this.supervision || this.status.health === 'stopped') return;
    const cancellation = new AbortController();
    const { signal } = cancellation;
    this.crashes = 0;
    this.kept.startsAt = new Date().toISOString();
    this.ready = new Promise((onReady) => {
      const over = Promise.race([after, once(signal, 'abort')])
        .then(() => this.supervise(signal, onReady))
        .catch((error) => signal.aborted || console.error(error))
        .then(() => onReady());
      this.supervision = { cancellation, over };
    });
  }

  /** Ends its processes until the next `start`. */
  async suspend(): Promise<void> {
    if (!this.supervision) return;
    await this.endSupervision();
    const current = this.table.byId(this.definition.id);
    if (current) await this.table.end(current);
  }

  /** It is an ordinary process from now on. */
  release(): void {
    void this.endSupervision();
    this.mark(undefined);
    this.setHealth('stopped');
  }

  private async endSupervision(): Promise<void> {
    const { supervision } = this;
    this.supervision = undefined;
    this.kept.startsAt = undefined;
    supervision?.cancellation.abort();
    await supervision?.over;
  }

  private async supervise(signal: AbortSignal, onReady: () => void): Promise<void> {
    const { id } = this.definition;
    let run = this.table.alive().has(id) ? this.table.byId(id) : undefined;
    if (run) onReady();
    for (let isRestart = false; ; isRestart = true) {
      signal.throwIfAborted();
      if (isRestart) this.kept.restarts++;
      this.launchedAt = performance.now();
      run ??= await this.launch(signal, onReady);
      this.kept.startsAt = undefined;
      if (run) await this.follow(run, signal);
      else onReady();
      await this.pause(run, signal);
      run = undefined;
    }
  }

  private async launch(signal: AbortSignal, onReady: () => void): Promise<ManagedProcess | undefined> {
    const { id, command, name, cwd, env, tty, pattern, port } = this.definition;
    const from = this.table.byId(id)?.output.log.length ?? 0;
    const heading = from > 0 ? `\n[Started again at ${new Date().toISOString()}]\n` : '';
    const startWith = (
      text: string,
      launch: Pick<Start, 'command' | 'cwd' | 'env' | 'terminal'>,
    ): Promise<ManagedProcess> => {
      const observe: Start['observe'] = (output) => output.accept(Buffer.from(text), 'stderr');
      return this.table.start({ ...launch, id, name, observe, withInput: true, background: true });
    };
    const terminal = tty ? terminalSize(this.definition) : undefined;
    const run = await startWith(heading, { command, cwd, env, terminal })
      // The reason, such as a folder that is gone, belongs in the log.
      .catch((error) => startWith(`${messageOf(error)}\n`, { command: 'exit 1' }))
      .catch(() => undefined);
    if (!run) return undefined;
    run.record.command = shortened(command);
    if (this.status.health !== 'stopped') run.record.kept = this.kept;
    if (signal.aborted) await this.table.end(run);
    const wait = pattern || port ? { ms: READY_MS, pattern, port } : FIRST_OUTPUT;
    void waitFor(run, wait, { from: from + heading.length, listeners: this.table.listeners, signal }).then(onReady);
    return run;
  }

  /** Returns once nothing of the run is left. */
  private async follow(run: ManagedProcess, signal: AbortSignal): Promise<void> {
    const { table } = this;
    const steady = setTimeout(() => {
      this.crashes = 0;
      this.setHealth('steady');
    }, STEADY_MS);
    try {
      while (run.child && !signal.aborted)
        await waitFor(run, { ms: 2 ** 30 }, { from: 0, listeners: table.listeners, signal });
      // A command such as `pg_ctl start` succeeds at once, and what it leaves running is the service.
      while (run.record.exitCode === 0 && table.alive().has(run.record.id))
        await sleep(CHILDREN_POLL_MS, undefined, { signal });
      signal.throwIfAborted();
    } finally {
      clearTimeout(steady);
    }
    this.kept.startsAt = new Date().toISOString();
    await table.end(run);
  }

  private async pause(run: ManagedProcess | undefined, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.crashes++, LONGEST_PAUSE_MS);
    this.status.ending = endingOf(run);
    this.kept.startsAt = new Date(Date.now() + pauseMs).toISOString();
    if (this.crashes >= CRASHES_TO_FAIL) this.setHealth('failing');
    await sleep(pauseMs, undefined, { signal });
  }

  private setHealth(health: ServiceStatus['health']): void {
    if (this.status.health === health || this.status.health === 'stopped') return;
    this.status.health = health;
    this.kept.isFailing = health === 'failing';
    this.onChange();
  }

  private mark(kept: Kept | undefined): void {
    const current = this.table.byId(this.definition.id);
    if (current) current.record.kept = kept;
  }
}

function endingOf(run: ManagedProcess | undefined): string {
  if (!run) return 'it could not be started';
  const { signal, exitCode } = run.record;
  return signal ? `ended by ${signal}` : `exit code ${exitCode}`;
}
