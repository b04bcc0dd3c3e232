import { rmSync } from 'node:fs';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Feature } from '../kernel/feature.ts';
import { createListener } from '../kernel/http/listener.ts';
import { controlSocketPath } from '../kernel/store/control-socket.ts';
import { claimDataFolder } from '../kernel/store/data-folder.ts';
import { Reserve } from '../kernel/store/reserve.ts';
import { listenOnSocket } from '../lib/unix-socket.ts';
import { createFeatures } from './features.ts';
import { buildApp } from './http.ts';
import { type Core, createCore } from './kernel.ts';
import type { Settings } from './settings/schema.ts';

export interface Instance {
  core: Core;
  features: Feature[];
  app: FastifyInstance;
  /** Returns the names of the workspaces left running, because processes run in them. */
  close(): Promise<string[]>;
}

/** A whole Berth on a data folder, reachable on its control socket and not yet on any port. */
export async function openInstance(settings: Settings, log: Logger): Promise<Instance> {
  const claim = claimDataFolder(settings.BERTH_DATA_DIR);
  try {
    const reserve = new Reserve(settings.BERTH_DATA_DIR, log);
    reserve.drawIfFull();
    const core = await createCore(settings, log);
    core.tokens.adoptSetting(settings.BERTH_TOKEN);
    const features = createFeatures(core);
    const app = await buildApp(core, features, reserve);
    const control = createListener(app.routing, []).on('connection', (socket) => core.controlSockets.add(socket));
    await listenOnSocket(control, controlSocketPath(settings.BERTH_DATA_DIR));

    async function close(): Promise<string[]> {
      rmSync(controlSocketPath(settings.BERTH_DATA_DIR), { force: true });
      control.close().closeAllConnections();
      app.server.closeAllConnections();
      // Features first: the server cannot finish closing while they hold upgraded sockets.
      for (const feature of features.toReversed()) await feature.close?.();
      await app.close();
      const leftRunning = await core.workspaces.close();
      core.audit.close();
      core.database.close();
      claim.release();
      return leftRunning;
    }
    return { core, features, app, close };
  } catch (error) {
    claim.release();
    throw error;
  }
}
