import { capacityOf, Log, type LogLimits } from './log.ts';
import { FileStorage } from './storage.ts';

export type Channel = 'stdout' | 'stderr';

/** Rewrites one stream of one process. Chunks are lent: what is held back for later has to be copied. */
export interface OutputFilter {
  push(chunk: Buffer): Buffer;
  /** Gives up what was held back. */
  end(): Buffer;
  /** Something is held back only in case more follows at once. `release` gives it up. */
  readonly isHolding: boolean;
  release(): Buffer;
}

/** The chunk is lent, as for a filter. */
type Listener = (chunk: Buffer, channel: Channel) => void;

const LOG_LIMITS: LogLimits = { headBytes: 256 * 1024, tailBytes: 4 * 1024 * 1024 };
/** A program that draws a screen in several writes is done sooner, and a person who types does not notice it. */
const RELEASE_MS = 50;

/** The one way in for all that a process prints: through the filter, into the log, then to screens and waiters. */
export class ProcessOutput {
  readonly log: Log;
  /** Something may still print. */
  growing: boolean;
  /** Takes all output in place of the filter, the log and the listeners. */
  divert: Listener | undefined;
  private readonly file: FileStorage;
  private readonly listeners = new Set<Listener>();
  private releasing: NodeJS.Timeout | undefined;

  /** Without `live`, it is the record of a process of an earlier daemon. */
  constructor(
    path: string,
    private readonly live?: { filters: Partial<Record<Channel, OutputFilter>>; continuesLog?: boolean },
  ) {
    this.growing = live !== undefined;
    this.file = new FileStorage(path, capacityOf(LOG_LIMITS));
    this.log = new Log(this.file, LOG_LIMITS, live && !live.continuesLog ? 0 : this.file.size());
  }

  accept(chunk: Buffer, channel: Channel): void {
    if (this.divert) return void this.divert(chunk, channel);
    const filter = this.live?.filters[channel];
    this.publish(filter?.push(chunk) ?? chunk, channel);
    clearTimeout(this.releasing);
    if (filter?.isHolding) this.releasing = setTimeout(() => this.publish(filter.release(), channel), RELEASE_MS);
  }

  end(): void {
    clearTimeout(this.releasing);
    for (const [channel, filter] of Object.entries(this.live?.filters ?? {})) {
      if (filter) this.publish(filter.end(), channel as Channel);
    }
    this.growing = false;
    this.file.close();
  }

  /** Returns the way to stop listening. */
  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  remove(): void {
    if (this.log.length > 0) this.file.remove();
  }

  private publish(chunk: Buffer, channel: Channel): void {
    if (chunk.length === 0) return;
    this.log.append(chunk);
    for (const listener of this.listeners) listener(chunk, channel);
  }
}
