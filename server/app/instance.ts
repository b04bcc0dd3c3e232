import { rmSync } from 'node:fs';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { errnoOf } from '../../sandbox-image/protocol/errors.ts';
import type { Feature } from '../kernel/feature.ts';
import { createListener } from '../kernel/http/listener.ts';
import { controlSocketPath } from '../kernel/store/control-socket.ts';
import { claimDataFolder } from '../kernel/store/data-folder.ts';
import { Reserve } from '../kernel/store/reserve.ts';
import { OperatorError } from '../lib/operator-error.ts';
import { listenOnSocket } from '../lib/unix-socket.ts';
import { buildApp } from './http.ts';
import { createKernel, type Kernel } from './kernel.ts';
import { loadFeatures } from './load-features.ts';
import type { AppSettings } from './settings/schema.ts';

export interface Instance {
  kernel: Kernel;
  features: Feature[];
  app: FastifyInstance;
  /** Returns the names of the workspaces left running, because processes run in them. */
  close(): Promise<string[]>;
}

/** A whole Berth on a data folder, reachable on its control socket and not yet on any port. */
export async function openInstance(settings: AppSettings, log: Logger): Promise<Instance> {
  const claim = claimDataFolder(settings.BERTH_DATA_DIR);
  try {
    const reserve = new Reserve(settings.BERTH_DATA_DIR, log);
    reserve.drawIfFull();
    const kernel = await createKernel(settings, log);
    kernel.tokens.adoptSetting(settings.BERTH_TOKEN);
    const features = await loadFeatures(kernel);
    const app = await buildApp(kernel, features, reserve);
    const control = createListener(app.routing, []).on('connection', (socket) => kernel.controlSockets.add(socket));
    const socketPath = controlSocketPath(settings);
    await listenOnSocket(control, socketPath).catch((error) => {
      throw new OperatorError(
        `The socket ${socketPath} cannot be made (${errnoOf(error)}). Set BERTH_CONTROL_SOCKET to a path in a folder of your own on a local disk, not a shared one.`,
      );
    });

    async function close(): Promise<string[]> {
      rmSync(socketPath, { force: true });
      control.close().closeAllConnections();
      app.server.closeAllConnections();
      kernel.disk.close();
      // Features first: the server cannot finish closing while they hold upgraded sockets.
      for (const feature of features.toReversed()) await feature.close?.();
      await app.close();
      const leftRunning = await kernel.workspaces.close();
      kernel.eventLog.flush();
      kernel.audit.close();
      kernel.database.close();
      claim.release();
      return leftRunning;
    }
    return { kernel, features, app, close };
  } catch (error) {
    claim.release();
    throw error;
  }
}
