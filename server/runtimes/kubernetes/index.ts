import { KubeConfig } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import { messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { Bundle } from '../bundle.ts';
import { Cluster } from './cluster.ts';
import { KubernetesRuntime } from './kubernetes-runtime.ts';
import type { KubernetesSettings } from './settings.ts';

interface Dependencies {
  settings: KubernetesSettings;
  bundle: Bundle;
  log: Logger;
}

/** Asks nothing of the cluster yet, so that the server starts while the API server is away. */
export function createKubernetesRuntime({ settings, bundle, log }: Dependencies): Runtime {
  const options = settings.BERTH_KUBERNETES;
  if (!options) {
    throw new OperatorError(
      'BERTH_KUBERNETES: the `kubernetes` runtime needs it. Install Berth with the chart in deploy/helm, which sets it.',
    );
  }
  refuseFolders(settings);
  const cluster = new Cluster(loadConfig(settings), options.namespace, log);
  return new KubernetesRuntime(cluster, options, bundle.version);
}

function refuseFolders({ workspaces, BERTH_WORKSPACE_DIR }: KubernetesSettings): void {
  const asking = Object.entries(workspaces).flatMap(([name, { dir }]) => (dir ? `workspaces.${name}.dir` : []));
  if (BERTH_WORKSPACE_DIR) asking.unshift('BERTH_WORKSPACE_DIR');
  if (asking.length === 0) return;
  throw new OperatorError(
    `${asking.join(', ')}: on Kubernetes the server shares no disk with a workspace. Take the setting out, and clone or upload the files.`,
  );
}

/** There is no fall-back to `~/.kube/config`, whose current cluster may be any. */
function loadConfig({ KUBECONFIG }: KubernetesSettings): KubeConfig {
  const config = new KubeConfig();
  if (KUBECONFIG) {
    try {
      config.loadFromFile(KUBECONFIG);
    } catch (error) {
      // The lines after the first may quote the file, which holds a credential.
      throw new OperatorError(`KUBECONFIG: expected one readable file. ${messageOf(error).split('\n')[0]}`);
    }
  } else if (process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  if (config.getCurrentCluster()) return config;
  throw new OperatorError(
    'KUBECONFIG: outside a cluster, the `kubernetes` runtime needs a file with a current context. Or install Berth with the chart in deploy/helm.',
  );
}
