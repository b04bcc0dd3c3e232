import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { compile } from '../support/compile.ts';
import type { Target } from '../support/target.ts';

export interface Slowest {
  name: string;
  ms: number;
  /** The most processor time that the server's main thread used during one call. Other load hardly changes it. */
  serverMs: number;
  failure?: string;
}

/** A member who keeps making small calls. It has its own thread, so that preparing a heavy call does not delay it. */
export class Bystander {
  private constructor(private readonly worker: Worker) {}

  static async start(target: Target, token: string, workspace: string): Promise<Bystander> {
    const program = join(target.dir, 'bystander.mjs');
    await compile(new URL('./bystander.entry.ts', import.meta.url), program);
    return new Bystander(
      new Worker(program, { workerData: { url: target.url, pid: target.process?.pid, token, workspace } }),
    );
  }

  /** The slowest call since this was last asked, once the present round of calls is over. */
  async slowest(): Promise<Slowest> {
    this.worker.postMessage('report');
    return (await once(this.worker, 'message'))[0];
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}
