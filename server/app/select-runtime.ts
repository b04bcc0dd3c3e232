import type { Logger } from 'pino';
import type { Runtime } from '../kernel/workspaces/runtime.ts';
import { installBundle, removeOtherBundles } from '../runtimes/bundle.ts';
import { createLocalRuntime } from '../runtimes/local/index.ts';
import type { AppSettings } from './settings/schema.ts';

export async function selectRuntime(settings: AppSettings, installationId: string, log: Logger): Promise<Runtime> {
  const isDocker = settings.BERTH_RUNTIME === 'docker';
  const bundle = installBundle(settings.BERTH_DATA_DIR, isDocker ? 'copy' : 'link');
  const runtime = isDocker
    ? await (await import('../runtimes/docker/index.ts')).createDockerRuntime({ settings, installationId, bundle, log })
    : createLocalRuntime({ settings, bundle, log });
  // Not awaited, since an engine that is away must not hold up the start. The next start tidies up then.
  runtime
    .running()
    .then((ids) => ids.length === 0 && removeOtherBundles(bundle))
    .catch(() => {});
  return runtime;
}
