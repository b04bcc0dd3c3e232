import { hash } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type { V1Pod } from '@kubernetes/client-node';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Runtime, RuntimeDescription, Sandbox, SandboxSpec } from '../../kernel/workspaces/runtime.ts';
import type { Check } from '../../lib/check.ts';
import { BUNDLES_FOLDER } from '../bundle.ts';
import { clusterChecks } from './checks.ts';
import { Claims } from './claims.ts';
import { type Cluster, quoted, unavailable } from './cluster.ts';
import { exec } from './exec.ts';
import { Incidents } from './incidents.ts';
import { Jobs } from './jobs.ts';
import { ANNOTATIONS, podName } from './names.ts';
import { RELAY_COMMAND, workspacePod } from './pod-specs.ts';
import { failureOf, hasEnded, hasStarted, isOnLostNode, isReady, lostNode } from './pod-state.ts';
import { Pods, polling } from './pods.ts';
import type { ClusterOptions } from './settings.ts';
import { ClaimStorage } from './storage.ts';

/** Well above what the relay waits for the daemon, since a busy node is slow to start the relay itself. */
const GREETING_TIMEOUT_MS = 120_000;
/** A pod is reported as running for a moment after its daemon has died. */
const STATUS_LAG_MS = 20_000;

const digest = (...values: unknown[]): string => hash('sha256', JSON.stringify(values)).slice(0, 32);

/** One pod and one volume claim for each workspace. The cluster holds the only record, so any process can take over. */
export class KubernetesRuntime implements Runtime {
  readonly description: RuntimeDescription = { name: 'kubernetes', isolation: 'container', enforcesLimits: true };
  readonly dataEntries: string[] = [BUNDLES_FOLDER];
  readonly storage: ClaimStorage;
  private readonly pods: Pods;
  private readonly claims: Claims;
  private readonly jobs: Jobs;
  private readonly incidents: Incidents;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: ClusterOptions,
    private readonly daemonVersion: string,
  ) {
    this.pods = new Pods(cluster);
    this.claims = new Claims(cluster, options);
    this.jobs = new Jobs(cluster, this.pods);
    this.incidents = new Incidents(cluster);
    this.storage = new ClaimStorage(options, this.claims, this.pods, this.jobs);
  }

  async start(spec: SandboxSpec): Promise<Sandbox> {
    this.incidents.follow();
    try {
      return await this.ensurePod(spec);
    } catch (error) {
      // What ended the last pod is often why the next one has no place.
      const incident = this.incidents.about(spec.id);
      if (!incident || !(error instanceof BerthError) || error.message.includes(incident)) throw error;
      throw unavailable(`${incident} ${error.message}`, error);
    }
  }

  /** A pod is replaced only once the cluster says that it has ended. One that is merely out of reach keeps running. */
  async connect(spec: SandboxSpec, isRetry = false): Promise<Duplex> {
    const name = podName(spec.id);
    let failure: string | undefined;
    for await (const _ of polling(STATUS_LAG_MS)) {
      const { stdio, speaks, ended } = await exec(this.cluster, name, RELAY_COMMAND);
      const timer = setTimeout(() => stdio.destroy(), GREETING_TIMEOUT_MS);
      if (await speaks.finally(() => clearTimeout(timer))) return this.incidents.cutAtLoss(spec.id, stdio);
      const ending = await ended;
      failure = ending.stderr || ending.failure;
      const pod = await this.pods.find(name);
      if (pod && isReady(pod)) continue;
      if (isRetry) throw unavailable((pod && failureOf(pod)) ?? 'The pod ended as it started. Try again.');
      await this.start(spec);
      return this.connect(spec, true);
    }
    throw unavailable(`The workspace's pod runs but cannot be reached: ${quoted(failure)} Try again.`);
  }

  async stop(id: string): Promise<void> {
    await this.pods.removeAndWait(podName(id));
  }

  running(): Promise<string[]> {
    return this.pods.runningWorkspaces();
  }

  takeIncident(id: string): string | undefined {
    return this.incidents.take(id);
  }

  checks(): Check[] {
    return clusterChecks(this.cluster, this.options, this.pods, this.jobs);
  }

  async uninstall(): Promise<{ nextStep: string }> {
    await this.pods.removeWorkspaces();
    return {
      nextStep: `\`helm uninstall\` removes the server. It leaves the server's volume claim and the namespace ${this.cluster.namespace}, which \`kubectl delete\` removes.`,
    };
  }

  private async ensurePod(spec: SandboxSpec): Promise<Sandbox> {
    const name = podName(spec.id);
    const { memoryMb, cpus } = spec.limits;
    const image = spec.image ?? this.options.image;
    const annotations = {
      [ANNOTATIONS.shape]: digest(spec.network, memoryMb, cpus, this.options.runtimeClass),
      [ANNOTATIONS.version]: digest(image, this.options, this.daemonVersion),
    };
    const matches = (pod: V1Pod, key: keyof typeof annotations): boolean =>
      pod.metadata?.annotations?.[key] === annotations[key];

    const found = await this.pods.find(name);
    if (found) {
      if (isOnLostNode(found)) throw unavailable(lostNode(found));
      this.incidents.note(found);
      const outdated = !matches(found, ANNOTATIONS.version);
      const isAlive = !hasEnded(found) && !found.metadata?.deletionTimestamp;
      // A pod that still waits may be waiting for what the operator has since corrected.
      if (isAlive && matches(found, ANNOTATIONS.shape) && (!outdated || hasStarted(found))) {
        if (!isReady(found)) await this.pods.waitUntilReady(name);
        return { outdated };
      }
      const stuck = await this.pods.removeAndWait(name);
      if (stuck) throw unavailable(lostNode(stuck));
    }
    const witnesses = await this.pods.witnesses();
    const claim = await this.claims.ensure(spec.id);
    await this.pods.create(workspacePod(this.options, spec, { image, claim: claim.name, witnesses, annotations }));
    await this.pods.waitUntilReady(name);
    return { outdated: false };
  }
}
