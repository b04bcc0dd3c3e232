import { pipeline } from 'node:stream/promises';
import type { V1Pod } from '@kubernetes/client-node';
import type { ProgramResult, ProgramRun } from '../../lib/run-program.ts';
import { type Cluster, quoted, unavailable } from './cluster.ts';
import { exec } from './exec.ts';
import { LABELS } from './names.ts';
import { secondsSince } from './pod-state.ts';
import { nameOf, type Pods } from './pods.ts';

const LEFT_OVER_SECONDS = 3600;
const KEPT_STDOUT_BYTES = 64 * 1024;
/** The API server can report success for a stream that was cut short, so the program's end is marked in the stream. */
const MARKING_THE_END = ['sh', '-c', '"$@"; echo "berth-exit $?" >&2', 'sh'];
const END_MARK = /berth-exit (\d+)\n$/;

export type Run = (run: ProgramRun) => Promise<ProgramResult>;

/** Runs programs of the server's choosing in pods. */
export class Jobs {
  constructor(
    private readonly cluster: Cluster,
    private readonly pods: Pods,
  ) {}

  /** Starts a pod, which lasts as long as `work`. */
  async inNewPod<Result>(body: V1Pod, work: (run: Run) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    for (const leftOver of (await this.pods.list('job')).filter(isLeftOver)) await this.pods.remove(nameOf(leftOver));
    const name = nameOf(await this.pods.create(body));
    try {
      await this.pods.waitUntilReady(name, signal);
      return await work((run) => this.run(name, run));
    } finally {
      await this.pods.remove(name).catch(() => {});
    }
  }

  /** Removes the jobs that a process which died has left on a workspace's volumes, and which would keep them. */
  async removeOn(claims: string[]): Promise<void> {
    for (const pod of await this.pods.list('job'))
      if (claims.includes(pod.metadata?.labels?.[LABELS.claim] ?? '')) await this.pods.remove(nameOf(pod));
  }

  async run(pod: string, { command, stdin, stdout, signal }: ProgramRun): Promise<ProgramResult> {
    const { stdio, ended } = await exec(this.cluster, pod, [...MARKING_THE_END, ...command]);
    // The loop below reports a failure. One that comes after it is of no interest.
    stdio.on('error', () => {});
    const abort = (): void => void stdio.destroy(signal?.reason);
    signal?.addEventListener('abort', abort);
    stdin?.pipe(stdio);
    // Only the reading half is awaited: a program may end without taking all of its input.
    const pieces = stdio.iterator({ destroyOnReturn: false });
    try {
      signal?.throwIfAborted();
      let kept = Buffer.alloc(0);
      if (stdout) await pipeline(pieces, stdout, { end: false });
      else for await (const piece of pieces) if (kept.length < KEPT_STDOUT_BYTES) kept = Buffer.concat([kept, piece]);
      const { stderr, stderrEnd, failure } = await ended;
      const exitCode = END_MARK.exec(stderrEnd)?.[1];
      if (!exitCode) throw unavailable(`A job on the workspace was cut short: ${quoted(failure)} Try again.`);
      return { exitCode: Number(exitCode), stdout: kept.toString(), stderr: stderr.replace(END_MARK, '') };
    } finally {
      signal?.removeEventListener('abort', abort);
      stdin?.unpipe(stdio);
      stdio.destroy();
    }
  }
}

/** Of a process that died. A job that has just failed stays, since its owner is about to read why. */
function isLeftOver(pod: V1Pod): boolean {
  return pod.status?.phase !== 'Running' && secondsSince(pod.metadata?.creationTimestamp) > LEFT_OVER_SECONDS;
}
