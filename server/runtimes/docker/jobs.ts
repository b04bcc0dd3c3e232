import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { ProgramResult } from '../../lib/run-program.ts';
import type { SandboxJob } from '../folders/job.ts';
import { bind, confined, type Placement, volume } from './containers.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import { stdioOf } from './frames.ts';
import type { Host } from './host.ts';
import { ROOT } from './user.ts';

export interface DockerJob extends SandboxJob {
  /** They appear as `folders` do. A job with volumes is root, and so can only read its folders. */
  volumes?: Record<string, string>;
}
export type RunDockerJob = (job: DockerJob) => Promise<ProgramResult>;

const JOB_FOLDER = '/job';
const ATTACH = { stream: true, stdin: true, stdout: true, stderr: true };
const KEPT_STDOUT_BYTES = 64 * 1024;
/** A root operator's workspaces belong to another user, whose files a job must still read, remove and restore. */
const OWNERSHIP_CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER'];

export async function runJob(
  engine: Engine,
  host: Host,
  placement: Omit<Placement, 'mounts'>,
  job: DockerJob,
): Promise<ProgramResult> {
  job.signal?.throwIfAborted();
  const access = job.writable ? 'writable' : 'read-only';
  const mounts = [
    ...Object.entries(job.folders).map(([name, folder]) =>
      bind(host.paths.of(folder), `${JOB_FOLDER}/${name}`, job.volumes ? 'read-only' : access),
    ),
    ...Object.entries(job.volumes ?? {}).map(([name, source]) => volume(source, `${JOB_FOLDER}/${name}`, access)),
  ];
  const user = job.volumes ? ROOT : placement.user;
  const container = await engine.ask((docker) =>
    docker.createContainer({
      ...confined({ ...placement, user, mounts }, job.command, {
        NetworkMode: 'none',
        // A backup would otherwise be written to the engine's log as well.
        LogConfig: { Type: 'none', Config: {} },
        CapAdd: user.uid === 0 ? [...OWNERSHIP_CAPABILITIES, ...(job.volumes ? ['FSETID'] : [])] : [],
      }),
      WorkingDir: JOB_FOLDER,
      AttachStdin: true,
      OpenStdin: true,
      StdinOnce: true,
    }),
  );
  let connection: Duplex | undefined;
  try {
    connection = (await engine.ask(() =>
      // An empty body: dockerode would send the options in it, and the engine would pass them on as input.
      container.attach({ hijack: true, _body: {}, _query: ATTACH } as object),
    )) as unknown as Duplex;
    connection.allowHalfOpen = true;
    const { stdio, output } = stdioOf(connection);
    await engine.ask(() => container.start());
    const stdout = await exchange(stdio, job);
    const { StatusCode } = await engine.ask(() => container.wait());
    return { exitCode: StatusCode, stdout, stderr: output.stderr };
  } finally {
    connection?.destroy();
    await engine.ask(() => container.remove({ force: true, v: true }).catch(ignoreStatus(404, 409))).catch(() => {});
  }
}

async function exchange(stdio: Duplex, { stdin, stdout, signal }: SandboxJob): Promise<string> {
  if (stdin) stdin.pipe(stdio);
  else stdio.end();
  // Only the reading half is awaited: a program may end without taking all of its input.
  const pieces = stdio.iterator({ destroyOnReturn: false });
  const abort = (): void => void stdio.destroy(signal?.reason);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    if (!stdout) return await startOf(pieces);
    await pipeline(pieces, stdout, { end: false });
    return '';
  } catch (error) {
    signal?.throwIfAborted();
    throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'A job on the workspace was cut short. Try again.', {
      cause: error,
    });
  } finally {
    signal?.removeEventListener('abort', abort);
    stdin?.unpipe(stdio);
  }
}

async function startOf(pieces: AsyncIterable<Buffer>): Promise<string> {
  let kept = Buffer.alloc(0);
  for await (const piece of pieces) if (kept.length < KEPT_STDOUT_BYTES) kept = Buffer.concat([kept, piece]);
  return kept.subarray(0, KEPT_STDOUT_BYTES).toString();
}
