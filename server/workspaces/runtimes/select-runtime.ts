import type { Logger } from 'pino';
import type { Settings } from '../../settings/schema.ts';
import { installBundle, removeOtherBundles } from './bundle.ts';
import { createLocalRuntime } from './local/index.ts';
import type { Runtime } from './runtime.ts';

export async function selectRuntime(settings: Settings, installationId: string, log: Logger): Promise<Runtime> {
  const isDocker = settings.BERTH_RUNTIME === 'docker';
  const bundle = installBundle(settings.BERTH_DATA_DIR, isDocker ? 'copy' : 'link');
  const runtime = isDocker
    ? await (await import('./docker/index.ts')).createDockerRuntime({ settings, installationId, bundle, log })
    : createLocalRuntime({ settings, bundle, log });
  // Not awaited, since an engine that is away must not hold up the start. The next start tidies up then.
  runtime
    .running()
    .then((ids) => ids.length === 0 && removeOtherBundles(bundle))
    .catch(() => {});
  return runtime;
}
