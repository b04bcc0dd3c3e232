import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/**
 * Forces a collection each time so many bytes have passed. Otherwise V8 lets tens of megabytes of spent buffers pile up,
 * and the allocator keeps that memory for good. docs/reference/performance.md has the figures.
 */
export class SpentBuffers {
  private bytes = 0;
  private collect: ((options?: { type: 'minor' }) => void) | undefined;

  /** Buffers that wait in a queue outlive minor collections, and need `full` ones, of some milliseconds each. */
  constructor(
    private readonly everyBytes: number,
    private readonly kind: 'minor' | 'full' = 'minor',
  ) {}

  readonly add = ({ length }: Uint8Array): void => {
    this.bytes += length;
    if (this.bytes < this.everyBytes) return;
    this.bytes = 0;
    if (!this.collect) {
      setFlagsFromString('--expose-gc');
      this.collect = runInNewContext('gc');
    }
    // Node 20 takes any argument for a minor collection.
    if (this.kind === 'full') this.collect?.();
    else this.collect?.({ type: 'minor' });
  };
}
