import { once } from 'node:events';
import { z } from 'zod';
import { createLogger } from '../../../lib/log/logger.ts';
import { Mutex } from '../../../lib/mutex.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { listenOnSocket } from '../../../lib/unix-socket.ts';
import { installBundle, removeOtherBundles } from '../../bundle.ts';
import { Engine } from '../engine.ts';
import { Project } from './project.ts';
import { KeeperServer } from './server.ts';
import type { KeeperDependencies } from './session.ts';

const environment = z.object({
  PROJECT: z.string(),
  BERTH_DATA_DIR: z.string(),
  BERTH_KEEPER_SOCKET: z.string(),
  DOCKER_HOST: z.string().optional(),
});

/** The Compose service `keeper`: the only holder of the engine's socket. */
export async function runKeeper(loadSettings: KeeperDependencies['loadSettings']): Promise<void> {
  const { data: own } = environment.safeParse(process.env);
  if (!own) throw new OperatorError('The keeper runs only as a service of compose.yaml.');
  const log = createLogger('info');
  const engine = new Engine(own.DOCKER_HOST, log);
  const project = new Project(engine, own.PROJECT, log);
  const dataDir = own.BERTH_DATA_DIR;
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const mutex = new Mutex();
  const { http } = new KeeperServer({ engine, project, dataDir, checkout: process.cwd(), loadSettings, log }, mutex);

  try {
    await project.removeJobs();
    const bundle = installBundle(dataDir, 'copy');
    if (!(await project.hasContainers())) removeOtherBundles(bundle);
  } catch (error) {
    // The next start of a workspace tries again, and says what is wrong.
    log.warn({ err: error }, 'What an earlier keeper left is not cleared away');
  }
  await listenOnSocket(http, own.BERTH_KEEPER_SOCKET);
  log.info('The keeper is listening');
  // The engine logs why it failed, and a workspace's next start uses its stopped container.
  project.removeStoppedWithRoot(mutex).catch(() => {});

  // The server cannot do this: it gets the same signal for a restart or an upgrade, which processes are to survive.
  await stopped;
  http.close().closeAllConnections();
  if (!(await project.isUpgrading())) await project.removeWorkspaces();
  process.exit(0);
}
