import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import type { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { BerthError, isDiskFull } from '../../../sandbox-image/protocol/errors.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Runtime, Sandbox } from '../../kernel/workspaces/runtime.ts';
import { explainError } from '../../lib/explain-error.ts';
import { runProgram } from '../../lib/run-program.ts';
import { connectToSocket, listenOnSocket } from '../../lib/unix-socket.ts';
import { BUNDLES_FOLDER, type Bundle, removeBundles } from '../bundle.ts';
import type { RunJob } from '../folders/job.ts';
import {
  createFolders,
  type PlacedSpec,
  place,
  runtimeFolder,
  WORKSPACES_FOLDER,
  workspacesFolder,
} from '../folders/layout.ts';
import { FolderStorage } from '../folders/storage.ts';
import { probeBubblewrap, systemMounts } from './bubblewrap.ts';
import { localChecks } from './checks.ts';
import { bareLauncher, INFO_FD, sandboxedLauncher } from './launcher.ts';
import { birthOf, liveRecord, saveRecord, stopSandbox } from './record.ts';
import { usageOfTrees } from './usage.ts';

interface Dependencies {
  settings: Settings;
  bundle: Bundle;
  log: Logger;
}

const socketOf = ({ runtimeDir }: PlacedSpec): string => join(runtimeDir, 'link.sock');
const logOf = ({ runtimeDir }: PlacedSpec): string => join(runtimeDir, 'daemon.log');

/** Runs each daemon on this machine, under bubblewrap where that is installed. */
export function createLocalRuntime({ settings, bundle, log }: Dependencies): Runtime {
  const { BERTH_DATA_DIR, sourceFiles } = settings;
  const mounts =
    process.platform === 'linux' ? systemMounts([BERTH_DATA_DIR, sourceFiles.env, sourceFiles.config]) : undefined;
  const sandboxed = mounts !== undefined && probeBubblewrap(mounts);
  // The absolute path is needed, since bwrap is started with the sandbox's PATH.
  const bwrap = (): string => execFileSync('/bin/sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).trim();
  const launcher = sandboxed ? sandboxedLauncher(bundle, mounts, bwrap()) : bareLauncher(bundle);

  const specificationOf = ({ folders, network }: PlacedSpec): string => JSON.stringify({ folders, network, sandboxed });

  function unavailable(spec: PlacedSpec, cause: unknown): BerthError {
    if (isDiskFull(cause)) return explainError(cause, log);
    const output = existsSync(logOf(spec)) ? readFileSync(logOf(spec), 'utf8').slice(0, 2000) : '';
    log.error({ workspace: spec.id, err: cause, output }, 'A workspace could not be started');
    return new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      "The workspace could not be started. Try again; the operator can find the cause in the server's log.",
    );
  }

  /**
   * The daemon inherits a socket that already listens, in a folder that the sandbox cannot see. So nothing in the
   * workspace can redirect the server's connection, and a link made at once simply waits for the daemon to come up.
   */
  async function launch(spec: PlacedSpec): Promise<void> {
    const {
      command: [program, ...args],
      env,
      cwd,
    } = await launcher.daemon(spec);
    const output = await open(logOf(spec), 'w');
    const listener = createServer();
    let child: ReturnType<typeof spawn>;
    try {
      await listenOnSocket(listener, socketOf(spec));
      // Node has no public way to name a listener's descriptor.
      const descriptor = (listener as unknown as { _handle: { fd: number } })._handle.fd;
      const stdio = ['pipe' as const, output.fd, output.fd, descriptor, ...(sandboxed ? ['pipe' as const] : [])];
      child = spawn(program as string, args, { env, cwd, detached: true, stdio });
    } finally {
      // Not awaited, or the child's first events would be missed.
      output.close().catch(() => {});
      listener.close();
    }
    child.unref();
    await once(child, 'spawn');
    const pid: number = sandboxed ? JSON.parse(await text(child.stdio[INFO_FD] as Readable))['child-pid'] : child.pid;
    try {
      const signal = sandboxed ? 'SIGKILL' : 'SIGTERM';
      await saveRecord(spec.runtimeDir, {
        pid,
        birth: birthOf(pid),
        signal,
        specification: specificationOf(spec),
        bundleVersion: bundle.version,
      });
    } catch (error) {
      process.kill(pid, 'SIGKILL');
      throw error;
    }
    // A write error is ignored: a sandbox that has died fails its handshake instead.
    child.stdin?.on('error', () => {}).end('\n');
  }

  function isListening(spec: PlacedSpec): Promise<boolean> {
    return connectToSocket(socketOf(spec)).then(
      (socket) => Boolean(socket.destroy()),
      () => false,
    );
  }

  /** The first process of each sandbox that runs, by the sandbox's id. */
  async function firstProcesses(): Promise<Map<string, number>> {
    const folder = workspacesFolder(BERTH_DATA_DIR);
    const pids = new Map<string, number>();
    for (const id of existsSync(folder) ? await readdir(folder) : []) {
      const record = await liveRecord(runtimeFolder(BERTH_DATA_DIR, id));
      if (record) pids.set(id, record.pid);
    }
    return pids;
  }

  const runJob: RunJob = async (job) => {
    const { cleanUp, ...launch } = launcher.job(job);
    return runProgram({ ...job, ...launch }).finally(cleanUp);
  };

  const runtime: Runtime = {
    description: { name: 'local', isolation: sandboxed ? 'bubblewrap' : 'none', enforcesLimits: false },
    storage: new FolderStorage(BERTH_DATA_DIR, runJob),
    dataEntries: [WORKSPACES_FOLDER, BUNDLES_FOLDER],
    async start(requested): Promise<Sandbox> {
      const spec = place(BERTH_DATA_DIR, requested);
      await createFolders(spec);
      const record = await liveRecord(spec.runtimeDir);
      if (record?.specification === specificationOf(spec) && (await isListening(spec))) {
        return { outdated: record.bundleVersion !== bundle.version };
      }
      await stopSandbox(spec.runtimeDir);
      await launch(spec).catch((error) => Promise.reject(unavailable(spec, error)));
      return { outdated: false };
    },
    connect(requested): Promise<Duplex> {
      const spec = place(BERTH_DATA_DIR, requested);
      return connectToSocket(socketOf(spec)).catch((error) => Promise.reject(unavailable(spec, error)));
    },
    stop: (id) => stopSandbox(runtimeFolder(BERTH_DATA_DIR, id)),
    running: async () => [...(await firstProcesses()).keys()],
    usage: async () => usageOfTrees(await firstProcesses()),
    checks: () => localChecks(runtime, runJob, BERTH_DATA_DIR),
    async uninstall(): Promise<{ nextStep: string }> {
      removeBundles(BERTH_DATA_DIR);
      return { nextStep: '`npm uninstall --global berth`, or deleting the checkout, removes the program.' };
    },
  };
  return runtime;
}
