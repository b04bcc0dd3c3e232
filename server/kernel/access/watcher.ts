import type { Events } from '../events.ts';

export interface Watch {
  /** Access has ended if this throws, or gives false or nothing. */
  isAuthorized(): unknown;
  /** `reason` is what the check threw, if it threw. */
  end(reason?: unknown): void;
  /** Also checks this often, for access that runs out without an event. */
  everyMs?: number;
}

/** Ends what is open once its holder may no longer have it. */
export class Watcher {
  private readonly watches = new Set<Watch>();

  constructor(events: Events) {
    events.on('access.changed', () => {
      for (const watch of this.watches) void this.check(watch);
    });
  }

  /** Returns the function that stops watching. */
  add(watch: Watch): () => void {
    this.watches.add(watch);
    const timer = watch.everyMs ? setInterval(() => this.check(watch), watch.everyMs).unref() : undefined;
    return () => {
      clearInterval(timer);
      this.watches.delete(watch);
    };
  }

  private async check(watch: Watch): Promise<void> {
    let reason: unknown;
    try {
      if (await watch.isAuthorized()) return;
    } catch (error) {
      reason = error;
    }
    if (this.watches.has(watch)) watch.end(reason);
  }
}
