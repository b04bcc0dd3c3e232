import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { BerthError, type ErrorCode } from '../../../sandbox-image/protocol/errors.ts';
import { Mutex } from '../../lib/mutex.ts';
import type { Store, StoreLimits } from './store/store.ts';

export interface StoreCall {
  id: number;
  file: string;
  method: keyof Store | 'destroy';
  args: unknown[];
}

export interface StoreReply {
  id: number;
  result?: unknown;
  error?: { code?: ErrorCode; message: string };
}

type Methods = Pick<Store, keyof Store> & { destroy(): void };

/** Calls a method of one store. */
export type StoreClient = <Method extends keyof Methods>(
  method: Method,
  ...args: Parameters<Methods[Method]>
) => Promise<Awaited<ReturnType<Methods[Method]>>>;

const LINGER_MS = 10_000;
/** Each takes some 10 MB. Further stores share them. */
const MOST_THREADS = 8;

/** Gives each store in use a thread of its own, so that one workspace's large checkpoint does not delay another's. */
export class StoreThreads {
  private readonly threads: StoreThread[];

  constructor(limits: StoreLimits) {
    this.threads = Array.from({ length: MOST_THREADS }, () => new StoreThread(limits));
  }

  session<Result>(file: string, work: (store: StoreClient) => Promise<Result>): Promise<Result> {
    const thread =
      this.threads.find(({ files }) => files.has(file)) ??
      this.threads.reduce((best, each) =>
        (each.sessions - best.sessions || each.files.size - best.files.size) < 0 ? each : best,
      );
    return thread.session(file, work);
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }
}

/** Hashing and SQLite run in a thread, so that they hold up no call. It exists only while it has work. */
class StoreThread {
  /** The stores that it has open. One is never open in two threads. */
  readonly files = new Set<string>();
  sessions = 0;
  private worker: Worker | undefined;
  private exited: Promise<void> = Promise.resolve();
  private readonly waiting = new Map<number, (reply: StoreReply) => void>();
  private readonly comparisons = new Mutex();
  private lastId = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly limits: StoreLimits) {}

  async session<Result>(file: string, work: (store: StoreClient) => Promise<Result>): Promise<Result> {
    this.sessions++;
    this.files.add(file);
    clearTimeout(this.timer);
    try {
      if (!this.worker) await this.exited;
      const client = (method: StoreCall['method'], ...args: unknown[]): Promise<unknown> => {
        const send = (): Promise<unknown> => this.call({ id: ++this.lastId, file, method, args });
        // A store makes one diff at a time, so that asking for many takes no more threads or memory.
        return method === 'changes' ? this.comparisons.run(file, send) : send();
      };
      return await work(client as StoreClient);
    } finally {
      if (--this.sessions === 0) this.timer = setTimeout(() => this.close(), LINGER_MS).unref();
    }
  }

  close(): Promise<void> {
    clearTimeout(this.timer);
    this.worker?.postMessage('close');
    this.worker = undefined;
    return this.exited;
  }

  private async call(call: StoreCall): Promise<unknown> {
    this.worker ??= this.start();
    this.worker.postMessage(call);
    const { result, error } = await new Promise<StoreReply>((resolve) => this.waiting.set(call.id, resolve));
    this.waiting.delete(call.id);
    if (error) throw error.code ? new BerthError(error.code, error.message) : new Error(error.message);
    return result;
  }

  private start(): Worker {
    const worker = new Worker(createRequire(import.meta.url).resolve('#dist/server/history-store.js'), {
      workerData: this.limits,
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 2048 },
    });
    let message = "History's thread ended.";
    worker.on('message', (reply: StoreReply) => this.waiting.get(reply.id)?.(reply));
    worker.on('error', (error) => {
      message = error.message;
    });
    this.exited = new Promise((resolve) => {
      worker.once('exit', () => {
        if (this.worker === worker) this.worker = undefined;
        for (const [id, settle] of this.waiting) settle({ id, error: { message } });
        if (this.sessions === 0) this.files.clear();
        resolve();
      });
    });
    return worker;
  }
}
