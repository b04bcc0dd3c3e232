import type { Logger } from 'pino';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { Bundle } from '../bundle.ts';
import { DockerRuntime } from './docker-runtime.ts';
import { Engine } from './engine.ts';
import type { DockerSettings } from './settings.ts';

interface Dependencies {
  settings: DockerSettings;
  installationId: string;
  bundle: Bundle;
  log: Logger;
}

/** Asks nothing of the engine yet, so that the server starts while it is away. */
export async function createDockerRuntime({ settings, installationId, bundle, log }: Dependencies): Promise<Runtime> {
  const address = settings.DOCKER_HOST;
  // Checked here and not with the settings: a value meant for other programs must not stop the `local` runtime.
  if (address !== undefined && !(/^(unix:\/\/\/|tcp:\/\/)./.test(address) && URL.canParse(address))) {
    throw new OperatorError(
      'DOCKER_HOST: expected unix://<path> or tcp://<host>:<port>, for an engine on this machine.',
    );
  }
  if (process.platform !== 'linux') {
    throw new OperatorError(
      "BERTH_RUNTIME: `docker` runs this machine's Node in containers, so it needs Linux. Use Compose.",
    );
  }
  return new DockerRuntime(new Engine(address, log), {
    installationId,
    bundle: () => bundle,
    log,
    dataDir: settings.BERTH_DATA_DIR,
    image: settings.BERTH_IMAGE,
    ociRuntime: settings.BERTH_OCI_RUNTIME,
  });
}
