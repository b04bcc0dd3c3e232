import { randomBytes } from 'node:crypto';
import { appendFileSync, statfsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';

const MB = 2 ** 20;
const RESERVE_BYTES = 16 * MB;
/** The reserve is released in parts, because whatever filled the disk may take each part too. */
const PART_BYTES = 4 * MB;
const REFILL_MS = 60_000;

/** Disk space held back in a file, so that on a full disk the server can still start and record a deletion. */
export class Reserve {
  private readonly file: string;

  constructor(
    private readonly dataDir: string,
    private readonly log: Logger,
  ) {
    this.file = join(dataDir, '.reserve');
  }

  /** Releases space for each DELETE on a full disk, and refills the reserve once there is room. */
  serve(app: FastifyInstance): void {
    app.addHook('onRoute', (route) => {
      if (route.method !== 'DELETE' || !route.url.startsWith('/api/')) return;
      route.preHandler = [route.preHandler ?? [], async () => this.drawIfFull()].flat();
      route.onResponse = [route.onResponse ?? [], async () => this.refill()].flat();
    });
    this.refill();
    const timer = setInterval(() => this.refill(), REFILL_MS).unref();
    app.addHook('onClose', async () => clearInterval(timer));
  }

  drawIfFull(): void {
    this.withSizes((held, free) => {
      if (held === 0 || free >= MB) return;
      truncateSync(this.file, Math.max(0, held - PART_BYTES));
      this.log.warn('The disk is full. A part of the reserve was given up, so that room can be made.');
    });
  }

  private refill(): void {
    this.withSizes((held, free) => {
      if (held >= RESERVE_BYTES || free < 2 * RESERVE_BYTES) return;
      // The bytes are random, because zeros would take no room on a file system that compresses.
      const block = randomBytes(MB);
      for (let size = held; size < RESERVE_BYTES; size += MB) appendFileSync(this.file, block, { mode: 0o600 });
    });
  }

  private withSizes(use: (held: number, free: number) => void): void {
    try {
      const { bavail, bsize } = statfsSync(this.dataDir);
      use(statSync(this.file, { throwIfNoEntry: false })?.size ?? 0, bavail * bsize);
    } catch (error) {
      this.log.warn({ err: error }, 'The reserve of disk space could not be adjusted');
    }
  }
}
