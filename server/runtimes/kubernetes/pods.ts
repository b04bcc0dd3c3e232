import { setTimeout as delay } from 'node:timers/promises';
import { type CoreV1Event, setHeaderOptions, type V1Pod } from '@kubernetes/client-node';
import { type Cluster, ignoreStatus, quoted, unavailable } from './cluster.ts';
import { LABELS, type Role } from './names.ts';
import { failureOf, isOnLostNode, isReady, lostNode, obstacleOf, secondsSince } from './pod-state.ts';

/** Long enough to pull a large image onto a new node. */
const START_LIMIT_MS = 15 * 60_000;
const END_LIMIT_MS = 5 * 60_000;
/** A new pod is often unschedulable for a moment, and an autoscaler looks every ten seconds. */
const SCHEDULING_GRACE_SECONDS = 15;
/** The kubelet retries mounts and networks, and a volume takes a while to leave its last node. */
const NODE_GRACE_SECONDS = 120;
const NODE_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox'];
const METADATA_ONLY = setHeaderOptions('Accept', 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1');

export const nameOf = ({ metadata }: { metadata?: { name?: string } }): string => metadata?.name as string;

/** Yields at once, and then ever less often, until the time is up. */
export async function* polling(limitMs: number, signal?: AbortSignal): AsyncGenerator<void> {
  const startedAt = Date.now();
  do {
    yield;
    await delay(Math.min(2000, 100 + (Date.now() - startedAt) / 10), undefined, { signal });
  } while (Date.now() - startedAt < limitMs);
}

/** Creates pods, waits for them and removes them. */
export class Pods {
  constructor(private readonly cluster: Cluster) {}

  find(name: string): Promise<V1Pod | undefined> {
    return this.cluster.ask((core, namespace) => core.readNamespacedPod({ name, namespace }).catch(ignoreStatus(404)));
  }

  async list(role: Role): Promise<V1Pod[]> {
    const labelSelector = `${LABELS.role}=${role}`;
    return (await this.cluster.ask((core, namespace) => core.listNamespacedPod({ namespace, labelSelector }))).items;
  }

  async runningWorkspaces(): Promise<string[]> {
    const which = { labelSelector: `${LABELS.role}=workspace`, fieldSelector: 'status.phase=Running' };
    const { items } = await this.cluster.ask((core, namespace) =>
      core.listNamespacedPod({ namespace, ...which }, METADATA_ONLY),
    );
    // In this form an empty list has null for its items.
    return (items ?? []).flatMap(({ metadata }) =>
      metadata?.deletionTimestamp ? [] : (metadata?.labels?.[LABELS.workspace] ?? []),
    );
  }

  /** Those that still wait, or have ended, too. */
  async removeWorkspaces(): Promise<void> {
    for (const pod of await this.list('workspace')) await this.remove(nameOf(pod));
  }

  create(body: V1Pod): Promise<V1Pod> {
    return this.cluster.ask((core, namespace) => core.createNamespacedPod({ namespace, body }));
  }

  /** The addresses of the witnesses that are ready. Just after an installation they may still be starting. */
  async witnesses(signal?: AbortSignal): Promise<string[]> {
    for await (const _ of polling(SCHEDULING_GRACE_SECONDS * 1000, signal)) {
      const pods = await this.list('witness');
      const ready = pods.filter(isReady).flatMap(({ status }) => status?.podIP ?? []);
      if (ready.length > 0) return ready;
      if (pods.length === 0) break;
    }
    throw unavailable(
      `No witness pod is ready, so Berth cannot check that the network is fenced, and starts nothing. The operator finds the cause with \`kubectl --namespace ${this.cluster.namespace} describe pods --selector ${LABELS.role}=witness\`.`,
    );
  }

  /** A pod that has failed is removed. One that only waits is left, so that it starts when the cluster has room. */
  async waitUntilReady(name: string, signal?: AbortSignal): Promise<void> {
    const startedAt = new Date();
    let warning: CoreV1Event | undefined;
    for await (const _ of polling(START_LIMIT_MS, signal)) {
      const pod = await this.find(name);
      if (!pod) throw unavailable('The pod was removed while it started. Try again.');
      if (isReady(pod)) return;
      if (isOnLostNode(pod)) throw unavailable(lostNode(pod));
      const failure = failureOf(pod);
      if (failure) {
        await this.remove(name);
        throw unavailable(failure);
      }
      // The second counts where this machine's clock is behind the cluster's.
      const age = Math.max(secondsSince(pod.metadata?.creationTimestamp), secondsSince(startedAt));
      if (age < (pod.spec?.nodeName ? NODE_GRACE_SECONDS : SCHEDULING_GRACE_SECONDS)) continue;
      const events = await this.eventsOf(pod);
      const obstacle = obstacleOf(pod, events);
      if (obstacle) throw unavailable(obstacle);
      warning = events.findLast(({ type }) => type === 'Warning');
      if (warning && warning === events.at(-1) && NODE_FAILURES.includes(warning.reason ?? '')) break;
    }
    throw unavailable(
      `The workspace has not started${warning ? `: ${quoted(warning.message)}` : '.'} Try again; the operator sees more with \`kubectl --namespace ${this.cluster.namespace} describe pod ${name}\`.`,
    );
  }

  /** With `force` the name is free at once, though a node that is only cut off still runs the pod until it is back. */
  async remove(name: string, { force = false } = {}): Promise<void> {
    const gracePeriodSeconds = force ? 0 : undefined;
    await this.cluster.ask((core, namespace) =>
      core.deleteNamespacedPod({ name, namespace, gracePeriodSeconds }).catch(ignoreStatus(404)),
    );
  }

  /** Returns the pod if its node is lost, since nothing can then confirm that it has ended. */
  async removeAndWait(name: string): Promise<V1Pod | undefined> {
    await this.remove(name);
    for await (const _ of polling(END_LIMIT_MS)) {
      const pod = await this.find(name);
      if (!pod || isOnLostNode(pod)) return pod;
    }
    throw unavailable("The workspace's node has not confirmed that it has stopped. Try again.");
  }

  /** Those of the pod and of its claim, oldest first. */
  private async eventsOf({ metadata }: V1Pod): Promise<CoreV1Event[]> {
    const claim = metadata?.labels?.[LABELS.claim];
    const selectors = [`involvedObject.uid=${metadata?.uid}`, ...(claim ? [`involvedObject.name=${claim}`] : [])];
    const lists = await this.cluster.ask((core, namespace) =>
      Promise.all(selectors.map((fieldSelector) => core.listNamespacedEvent({ namespace, fieldSelector }))),
    );
    const timeOf = ({ lastTimestamp, metadata: own }: CoreV1Event): number =>
      (lastTimestamp ?? own.creationTimestamp)?.getTime() ?? 0;
    const events = lists.flatMap(({ items }) => items).sort((a, b) => timeOf(a) - timeOf(b));
    const isBound = events.some(({ reason }) => reason === 'ProvisioningSucceeded');
    return events.filter(({ involvedObject }) => !isBound || involvedObject.kind === 'Pod');
  }
}
