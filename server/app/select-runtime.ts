import { join } from 'node:path';
import type { Logger } from 'pino';
import { DATABASE_FILE } from '../kernel/store/database.ts';
import { KeyValueStore } from '../kernel/store/key-value-store.ts';
import { withDatabase } from '../kernel/store/with-database.ts';
import type { Runtime } from '../kernel/workspaces/runtime.ts';
import { createLogger } from '../lib/log/logger.ts';
import { type Bundle, bundlesFolder, installBundle, removeOtherBundles } from '../runtimes/bundle.ts';
import { createLocalRuntime } from '../runtimes/local/index.ts';
import type { RuntimeSettings } from '../runtimes/settings.ts';

interface Dependencies {
  settings: RuntimeSettings;
  installationId: string;
  bundle: Bundle;
  log: Logger;
}

async function createRuntime(deps: Dependencies): Promise<Runtime> {
  if (deps.settings.BERTH_RUNTIME === 'local') return createLocalRuntime(deps);
  if (deps.settings.BERTH_RUNTIME === 'kubernetes')
    return (await import('../runtimes/kubernetes/index.ts')).createKubernetesRuntime(deps);
  return (await import('../runtimes/docker/index.ts')).createDockerRuntime(deps);
}

/** Under Compose the keeper runs the containers, and installs the daemon. */
async function throughKeeper(settings: RuntimeSettings, installationId: string): Promise<Runtime | undefined> {
  if (settings.BERTH_RUNTIME !== 'docker' || !settings.BERTH_KEEPER_SOCKET) return undefined;
  const { keeperRuntime } = await import('../runtimes/docker/keeper/remote-runtime.ts');
  return keeperRuntime(settings.BERTH_KEEPER_SOCKET, installationId, settings.BERTH_DATA_DIR);
}

/** The runtime of a server, with the daemon installed. */
export async function selectRuntime(settings: RuntimeSettings, installationId: string, log: Logger): Promise<Runtime> {
  const remote = await throughKeeper(settings, installationId);
  if (remote) return remote;
  const bundle = installBundle(settings.BERTH_DATA_DIR, settings.BERTH_RUNTIME === 'docker' ? 'copy' : 'link');
  const runtime = await createRuntime({ settings, installationId, bundle, log });
  // Not awaited, so that an unreachable engine does not delay the start. The next start then removes old bundles.
  runtime
    .running()
    .then((ids) => ids.length === 0 && removeOtherBundles(bundle))
    .catch(() => {});
  return runtime;
}

/** The runtime of a command. A command starts no workspace, so no daemon is installed or removed. */
export async function runtimeForCommand(settings: RuntimeSettings): Promise<Runtime> {
  const dataDir = settings.BERTH_DATA_DIR;
  const bundle = { dir: bundlesFolder(dataDir), version: '' };
  const installationId = readInstallationId(dataDir);
  const remote = await throughKeeper(settings, installationId);
  return remote ?? createRuntime({ settings, installationId, bundle, log: createLogger('warn') });
}

/** Tolerates a missing or damaged database, since that is the usual reason for a restore. */
function readInstallationId(dataDir: string): string {
  try {
    const file = join(dataDir, DATABASE_FILE);
    return withDatabase(file, (database) => new KeyValueStore(database).get('installation')) ?? 'unknown';
  } catch {
    return 'unknown';
  }
}
