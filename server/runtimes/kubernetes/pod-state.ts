import type { CoreV1Event, V1ContainerStatus, V1Pod, V1PodCondition } from '@kubernetes/client-node';
import { quoted } from './cluster.ts';
import { NOT_FENCED } from './in-pod/layout.ts';

/** Reads a pod's status, and puts what is wrong into words. */

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const CREATE_FAILURES = ['CreateContainerError', 'CreateContainerConfigError'];
/** The events by which the Cluster Autoscaler and Karpenter say that a node is coming. */
const NODE_IS_COMING = ['TriggeredScaleUp', 'Nominated'];
const BIND_FAILURES = ['ProvisioningFailed', 'FailedBinding'];
const REBUILD =
  'If the node is gone for good with its disk, a person can bring the files back on another, from the last checkpoint: `berth checkpoint rebuild --workspace <name>`.';

const IMAGE_NEEDS = 'Its image needs bash, glibc, libstdc++ and libatomic.';

function condition({ status }: V1Pod, type: string, value: 'True' | 'False'): V1PodCondition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === value);
}

function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function hasEnded(pod: V1Pod): boolean {
  const hasExited = pod.status?.containerStatuses?.[0]?.state?.terminated !== undefined;
  return hasExited || pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded';
}

export function hasStarted(pod: V1Pod): boolean {
  return pod.status?.containerStatuses?.[0]?.state?.running !== undefined;
}

export function isReady(pod: V1Pod): boolean {
  return condition(pod, 'Ready', 'True') !== undefined && !pod.metadata?.deletionTimestamp && !hasEnded(pod);
}

/** The control plane marks the pods of a silent node as not ready, and leaves what their kubelet last said. */
export function isOnLostNode(pod: V1Pod): boolean {
  if (hasEnded(pod)) return false;
  if (pod.status?.containerStatuses?.[0]?.ready && condition(pod, 'Ready', 'False')) return true;
  // A pod that had not started shows the loss only by outstaying its eviction.
  const isEvicted = condition(pod, 'DisruptionTarget', 'True')?.reason === 'DeletionByTaintManager';
  return isEvicted && secondsSince(pod.metadata?.deletionTimestamp) > 30;
}

export function lostNode(pod: V1Pod): string {
  return `The workspace's node, ${pod.spec?.nodeName}, does not answer. Try again when it is back. ${REBUILD}`;
}

/** A pod that comes from a watch has its times as text. */
export function secondsSince(time: Date | string | undefined): number {
  return time ? (Date.now() - new Date(time).getTime()) / 1000 : 0;
}

/** Why the cluster ended a pod, if it did. */
export function disruptionOf(pod: V1Pod): string | undefined {
  const disruption = condition(pod, 'DisruptionTarget', 'True');
  if (disruption || pod.status?.reason === 'Evicted')
    return `The workspace was evicted from node ${pod.spec?.nodeName}: ${quoted(pod.status?.message ?? disruption?.message)}`;
  if (containersOf(pod).some(({ state }) => state?.terminated?.reason === 'OOMKilled'))
    return `The workspace ran out of memory: its limit is ${pod.spec?.containers[0]?.resources?.limits?.memory}.`;
  if (pod.status?.phase === 'Failed' && pod.status.reason)
    return `Node ${pod.spec?.nodeName} ended the workspace (${pod.status.reason}): ${quoted(pod.status.message)}`;
  return undefined;
}

/** Why a pod that is not ready never will be. */
export function failureOf(pod: V1Pod): string | undefined {
  const disruption = disruptionOf(pod);
  if (disruption) return `${disruption} Try again.`;
  for (const { image, name, state } of containersOf(pod)) {
    const { waiting, terminated } = state ?? {};
    if (PULL_FAILURES.includes(waiting?.reason ?? ''))
      return `The image ${image} cannot be pulled: ${quoted(waiting?.message)} The operator can check its name and the chart's workspaces.imagePullSecrets.`;
    if (CREATE_FAILURES.includes(waiting?.reason ?? ''))
      return `The container of ${image} cannot be created: ${quoted(waiting?.message)}`;
    if (!terminated) continue;
    const words = quoted(terminated.message ?? `exit code ${terminated.exitCode}`);
    if (name !== 'set-up') return `The workspace's daemon does not start: ${words} ${IMAGE_NEEDS}`;
    if (terminated.exitCode === NOT_FENCED)
      return `The network is not fenced on node ${pod.spec?.nodeName}, so nothing is started there: ${words} The operator needs a network plugin that enforces NetworkPolicy, such as Calico or Cilium, and the chart's policies in place.`;
    if (terminated.exitCode !== 0) return `The workspace could not be set up: ${words}`;
  }
  return hasEnded(pod) ? 'The pod ended before it was ready. Try again.' : undefined;
}

/** Why a pod is still without a node or a volume, unless help is on its way. `events` are its own and its claim's. */
export function obstacleOf(pod: V1Pod, events: CoreV1Event[]): string | undefined {
  if (pod.spec?.nodeName) return undefined;
  const unbound = (why: string | undefined): string =>
    `The workspace's volume does not bind: ${quoted(why)} The operator can check the chart's workspaces.storageClass and its provisioner.`;
  const binding = events.findLast(({ reason }) => BIND_FAILURES.includes(reason ?? ''));
  if (binding) return unbound(binding.message);
  const refusal = condition(pod, 'PodScheduled', 'False');
  if (refusal?.reason !== 'Unschedulable' || events.some(({ reason }) => NODE_IS_COMING.includes(reason ?? '')))
    return undefined;
  const why = refusal.message?.replace(/(no new claims to deallocate, )?preemption: .*/s, '') ?? '';
  if (/Insufficient|Too many pods/.test(why))
    return `The cluster is full: ${quoted(why)} Stop another workspace or add a node, then try again.`;
  // A provisioner that has not failed may just be slow.
  if (/unbound immediate/.test(why) && events.some(({ reason }) => reason === 'Provisioning')) return undefined;
  if (/unbound immediate|available persistent volumes/.test(why)) return unbound(why);
  const isTied = /volume node affinity|PersistentVolume's node affinity|non-existent/i.test(why);
  return `No node can run the workspace: ${quoted(why)}${isTied ? ` ${REBUILD}` : ''}`;
}
