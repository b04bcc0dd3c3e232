import type { ProcessState } from '../../protocol/processes.ts';
import type { Child } from './child.ts';
import type { ProcessRecord } from './journal.ts';
import type { ProcessOutput } from './output.ts';

/** A command, a background process or a terminal: they differ only in how long a call waits for them. */
export class ManagedProcess {
  private readonly endListeners = new Set<() => void>();

  constructor(
    readonly record: ProcessRecord,
    readonly output: ProcessOutput,
    /** Present while it runs. */
    public child?: Child,
  ) {
    child?.exited.then((exit) => {
      Object.assign(record, exit, { status: 'exited', endedAt: new Date().toISOString() });
      record.lastScreen = child.terminal?.screen.text();
      this.child = undefined;
      for (const listener of this.endListeners) listener();
      this.endListeners.clear();
    });
  }

  get state(): ProcessState {
    const { id, pid, status, exitCode, signal, timedOut, wasStopped, killAt, kept } = this.record;
    return { id, pid, status, exitCode, signal, timedOut, wasStopped, killAt, kept };
  }

  /** Returns the way to stop listening. */
  onEnd(listener: () => void): () => void {
    this.endListeners.add(listener);
    return () => this.endListeners.delete(listener);
  }
}
