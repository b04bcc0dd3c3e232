import type { Container } from 'dockerode';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { SYSTEM_SCRIPT } from '../../../sandbox-image/protocol/layout.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import { stdioOf } from './frames.ts';

const TIMEOUT_MS = 30 * 60_000;
/** The script's exit code when it lacks room. */
const DISK_FULL = 75;
/** The engine's and the shell's codes for a program that cannot be run. */
const NOT_RUNNABLE = [126, 127];

/**
 * Carries what root changed in a container's own file system to the workspace's `system` volume and back. The work is
 * done inside the container, by `system.sh`, so whatever root does to it harms only that workspace.
 */
export class SystemFiles {
  constructor(
    private readonly engine: Engine,
    private readonly log: Logger,
  ) {}

  /** Does nothing in a container that has them already. */
  async restore(container: Container, imageId: string): Promise<void> {
    const exitCode = await this.run(container, ['restore', imageId]);
    if (exitCode !== 0) throw failure('put in place', exitCode);
  }

  /** For a copy of a workspace that goes on running. */
  async save(container: Container): Promise<void> {
    const exitCode = await this.run(container, ['save']);
    if (exitCode !== 0) throw failure('saved', exitCode);
  }

  /** Ends the container's processes. If this throws, the container must be kept, since it holds the only copy. */
  async saveAndStop(container: Container, isRunning: boolean): Promise<void> {
    const kill = (): Promise<unknown> => this.engine.ask(() => container.stop({ t: 0 }).catch(ignoreStatus(304, 404)));
    if (isRunning && (await this.run(container, ['save', '--freeze'])) === 0) return;
    // A workspace that is out of processes or memory can run nothing until it is started afresh.
    await kill();
    await this.engine.ask(() => container.start());
    const exitCode = await this.run(container, ['save', '--freeze']);
    if (exitCode === 0) return;
    await kill();
    // Root has broken the system, and going back to the last saved state is the only way to mend it.
    if (exitCode === undefined || NOT_RUNNABLE.includes(exitCode)) return;
    throw failure('saved', exitCode);
  }

  /** Gives no code if the container does not run. */
  private run(container: Container, args: string[]): Promise<number | undefined> {
    return this.engine.ask(async () => {
      const options = { Cmd: ['bash', SYSTEM_SCRIPT, ...args], User: '0:0', AttachStdout: true, AttachStderr: true };
      const exec = await container.exec(options).catch(ignoreStatus(404, 409));
      const connection = await exec?.start({ hijack: true }).catch(ignoreStatus(404, 409));
      if (!exec || !connection) return undefined;
      const { stdio, output } = stdioOf(connection);
      for await (const _piece of stdio);
      const { ExitCode } = await exec.inspect();
      if (ExitCode !== 0) this.log.warn({ args, ExitCode, stderr: output.stderr.slice(0, 2000) }, 'system.sh failed');
      return ExitCode ?? 1;
    }, TIMEOUT_MS);
  }
}

function failure(what: string, exitCode: number | undefined): BerthError {
  if (exitCode === DISK_FULL) {
    return new BerthError(
      'E_NO_SPACE',
      `The workspace's system files could not be ${what}, since the Docker engine's disk is full. Nothing is lost. Try again once the operator has made room.`,
    );
  }
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `The workspace's system files could not be ${what}. \`root\` needs an image with bash, GNU tar, find and flock. The operator finds the cause in the log.`,
  );
}
