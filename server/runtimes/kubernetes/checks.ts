import type { V1ResourceAttributes } from '@kubernetes/client-node';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type Check, failed, ok, type Verdict, warning } from '../../lib/check.ts';
import { type Cluster, reasonIn, statusOf } from './cluster.ts';
import type { Jobs } from './jobs.ts';
import { fencePod } from './pod-specs.ts';
import type { Pods } from './pods.ts';
import type { ClusterOptions } from './settings.ts';

/** The chart's role grants these. */
const NEEDED_RIGHTS = {
  pods: ['get', 'list', 'watch', 'create', 'delete'],
  'pods/exec': ['get', 'create'],
  persistentvolumeclaims: ['list', 'create', 'patch', 'delete'],
  events: ['list'],
};
/** An account that has one of these has more than the chart gives. */
const EXCESS_RIGHTS: V1ResourceAttributes[] = [
  { verb: 'create', resource: 'pods' },
  { verb: 'get', resource: 'secrets' },
];
const REINSTALL = "Run `helm upgrade`, which puts the chart's objects back.";

export function clusterChecks(cluster: Cluster, options: ClusterOptions, pods: Pods, jobs: Jobs): Check[] {
  return [
    { name: 'cluster', run: () => checkRights(cluster) },
    { name: 'admission', run: () => checkAdmission(cluster, options) },
    { name: 'fence', run: (signal) => checkFence(options, pods, jobs, signal) },
  ];
}

async function checkRights(cluster: Cluster): Promise<Verdict> {
  const may = async (resourceAttributes: V1ResourceAttributes): Promise<boolean> => {
    const body = { spec: { resourceAttributes } };
    return (
      (await cluster.ask(() => cluster.authorization.createSelfSubjectAccessReview({ body }))).status?.allowed === true
    );
  };
  const { namespace } = cluster;
  const missing: string[] = [];
  for (const [name, verbs] of Object.entries(NEEDED_RIGHTS)) {
    const [resource, subresource] = name.split('/');
    for (const verb of verbs)
      if (!(await may({ namespace, verb, resource, subresource }))) missing.push(`${verb} ${name}`);
  }
  if (missing.length > 0) return failed(`In ${namespace} the server may not: ${missing.join(', ')}.`, REINSTALL);
  if ((await Promise.all(EXCESS_RIGHTS.map(may))).includes(true))
    return warning("The server's account has rights in every namespace.", "Give it the chart's role alone.");
  return ok(`the API server answers, and the server has its rights in ${namespace}`);
}

/** The server may not read the namespace's labels, so it asks, in a dry run, for a pod that only `restricted` refuses. */
async function checkAdmission(cluster: Cluster, options: ClusterOptions): Promise<Verdict> {
  const body = fencePod(options, []);
  Object.assign(body.spec?.securityContext ?? {}, { runAsNonRoot: false, runAsUser: 0 });
  const isRefused = await cluster.ask((core, namespace) =>
    core.createNamespacedPod({ namespace, body, dryRun: 'All' }).then(
      () => false,
      (error) => {
        if (statusOf(error) === 403 && reasonIn(error.body).includes('PodSecurity')) return true;
        throw error;
      },
    ),
  );
  if (isRefused) return ok(`${cluster.namespace} enforces the restricted Pod Security level`);
  return failed(`${cluster.namespace} admits a pod that runs as root.`, REINSTALL);
}

async function checkFence(options: ClusterOptions, pods: Pods, jobs: Jobs, signal: AbortSignal): Promise<Verdict> {
  try {
    await jobs.inNewPod(fencePod(options, await pods.witnesses(signal)), async () => {}, signal);
    return ok('a new pod was kept from the connections that the network policies forbid');
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    return failed(error.message, 'Each workspace makes the same check, and does not start until it passes.');
  }
}
