import { createRequire } from 'node:module';
import { Worker, type WorkerOptions } from 'node:worker_threads';

/** Runs one of the server's built entries in a thread of its own, and gives the one message that it sends. */
export function inThread<Reply>(entry: string, options: WorkerOptions): Promise<Reply> {
  const worker = new Worker(createRequire(import.meta.url).resolve(`#dist/server/${entry}.js`), options);
  return new Promise((resolve, reject) =>
    worker.once('message', resolve).on('error', reject).on('messageerror', reject),
  );
}
