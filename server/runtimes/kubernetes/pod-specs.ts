import type { V1Container, V1Pod, V1PodSpec, V1ResourceRequirements } from '@kubernetes/client-node';
import { DAEMON_EXECUTABLE, SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type { SandboxSpec } from '../../kernel/workspaces/runtime.ts';
import { INSTALLED, POD_PROGRAM, USER_ID, VOLUME } from './in-pod/layout.ts';
import { LABELS, MAIN_CONTAINER, podName, type Role, WORKSPACE_ACCOUNT } from './names.ts';
import type { ClusterOptions } from './settings.ts';

const SOCKET_FOLDER = '/run/berth';
const SOCKET = `${SOCKET_FOLDER}/daemon.sock`;
const NODE = `${SANDBOX.bundle}/${DAEMON_EXECUTABLE}`;
export const RELAY_COMMAND = [NODE, `${SANDBOX.bundle}/relay.js`, SOCKET];

/** A job whose server died ends by itself after this long. */
const JOB_LIFE_SECONDS = 12 * 3600;
/** It asks for little, so that a backup finds room beside a workspace on a busy node. */
const JOB_RESOURCES = { requests: { cpu: '10m', memory: '32Mi' }, limits: { cpu: '1', memory: '512Mi' } };

const NOT_TO_CONSOLIDATE = {
  'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
  'karpenter.sh/do-not-disrupt': 'true',
};

type Network = SandboxSpec['network'];

function container(own: V1Container): V1Container {
  return {
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    ...own,
  };
}

/** What every pod of Berth's has in common. It meets the `restricted` Pod Security level. */
function confined(options: ClusterOptions, network: Network, own: V1PodSpec): V1PodSpec {
  return {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 1,
    serviceAccountName: WORKSPACE_ACCOUNT,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    runtimeClassName: options.runtimeClass || undefined,
    nodeSelector: options.nodeSelector,
    tolerations: options.tolerations,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER_ID,
      runAsGroup: USER_ID,
      fsGroup: USER_ID,
      // Otherwise the kubelet would make every file writable by its group, at each start.
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    // A lookup then fails at once. One sent to the cluster's resolver would be dropped, and hang.
    ...(network === 'loopback' && { dnsPolicy: 'None', dnsConfig: { nameservers: ['127.0.0.1'] } }),
    ...own,
  };
}

function labelsOf(role: Role, network: Network, claim?: string): Record<string, string> {
  return { [LABELS.role]: role, [LABELS.network]: network, ...(claim && { [LABELS.claim]: claim }) };
}

function fenceArguments(network: Network, witnesses: string[]): string[] {
  // The operator chooses what `full` reaches. Other workspaces are kept from it by their own side of the fence.
  const closed = network === 'full' ? ['ingress'] : ['egress', 'ingress'];
  return [...witnesses.map((address) => `--witness=${address}`), ...closed.map((each) => `--closed=${each}`)];
}

function amounts(cpus: number, memoryMb: number): Record<string, string> {
  return { cpu: `${Math.ceil(cpus * 1000)}m`, memory: `${memoryMb}Mi` };
}

function resourcesOf({ limits }: SandboxSpec, { requests, scratchSize }: ClusterOptions): V1ResourceRequirements {
  return {
    requests: {
      ...amounts(Math.min(requests.cpus, limits.cpus), Math.min(requests.memoryMb, limits.memoryMb)),
      'ephemeral-storage': '0',
    },
    limits: { ...amounts(limits.cpus, limits.memoryMb), 'ephemeral-storage': scratchSize },
  };
}

interface Placement {
  image: string;
  claim: string;
  witnesses: string[];
  annotations: Record<string, string>;
}

export function workspacePod(options: ClusterOptions, spec: SandboxSpec, placement: Placement): V1Pod {
  const { image, claim, witnesses, annotations } = placement;
  const resources = resourcesOf(spec, options);
  const variables = { HOME: SANDBOX.home, USER: SANDBOX.user, LOGNAME: SANDBOX.user, SHELL: '/bin/bash' };
  const setUp = container({
    name: 'set-up',
    image: options.serverImage,
    command: [...POD_PROGRAM, '--install', ...fenceArguments(spec.network, witnesses)],
    resources,
    volumeMounts: [
      { name: 'storage', mountPath: VOLUME },
      { name: 'installed', mountPath: INSTALLED },
    ],
  });
  const main = container({
    name: MAIN_CONTAINER,
    image,
    command: [NODE, `${SANDBOX.bundle}/daemon.js`, '--socket', SOCKET],
    workingDir: '/',
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
    resources,
    volumeMounts: [
      { name: 'storage', subPath: 'files', mountPath: SANDBOX.files },
      { name: 'storage', subPath: 'home', mountPath: SANDBOX.home },
      { name: 'storage', subPath: 'state', mountPath: SANDBOX.state },
      { name: 'installed', subPath: 'bundle', mountPath: SANDBOX.bundle, readOnly: true },
      { name: 'installed', subPath: 'passwd', mountPath: '/etc/passwd', readOnly: true },
      { name: 'installed', subPath: 'group', mountPath: '/etc/group', readOnly: true },
      { name: 'socket', mountPath: SOCKET_FOLDER },
      { name: 'shared-memory', mountPath: '/dev/shm' },
    ],
  });
  return {
    metadata: {
      name: podName(spec.id),
      labels: { ...labelsOf('workspace', spec.network, claim), [LABELS.workspace]: spec.id },
      // The autoscaler would otherwise end a workspace's processes to save a node. An idle one frees it anyway.
      annotations: { ...annotations, ...NOT_TO_CONSOLIDATE },
    },
    spec: confined(options, spec.network, {
      // The pod's pause process is then process 1, and reaps orphans.
      shareProcessNamespace: true,
      initContainers: [setUp],
      containers: [main],
      volumes: [
        { name: 'storage', persistentVolumeClaim: { claimName: claim } },
        { name: 'installed', emptyDir: {} },
        { name: 'socket', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
        // Chromium crashes in the default of 64 MB. Only what is used counts toward the memory limit.
        { name: 'shared-memory', emptyDir: { medium: 'Memory', sizeLimit: '1Gi' } },
      ],
    }),
  };
}

function job(
  options: ClusterOptions,
  { claim, resources = JOB_RESOURCES }: { claim?: string; resources?: V1ResourceRequirements },
  own: Partial<V1PodSpec>,
): V1Pod {
  const main = container({
    name: MAIN_CONTAINER,
    image: options.serverImage,
    command: ['sleep', String(JOB_LIFE_SECONDS)],
    resources,
    volumeMounts: claim ? [{ name: 'storage', mountPath: VOLUME }] : [],
  });
  const volumes = claim ? [{ name: 'storage', persistentVolumeClaim: { claimName: claim } }] : [];
  return {
    metadata: { generateName: 'job-', labels: labelsOf('job', 'loopback', claim) },
    spec: confined(options, 'loopback', { containers: [main], volumes, ...own }),
  };
}

/** A pod that fills a new volume. It decides where the volume is made, so it asks for the room of a workspace. */
export function fillingPod(options: ClusterOptions, claim: string): V1Pod {
  const { cpus, memoryMb } = options.requests;
  const resources = { requests: amounts(cpus, memoryMb), limits: amounts(Math.max(cpus, 1), Math.max(memoryMb, 512)) };
  return job(options, { claim, resources }, {});
}

/** A pod on a volume that has its place already, which may be a cordoned node. */
export function visitingPod(options: ClusterOptions, claim: string): V1Pod {
  // A volume is attached to one node at a time. With no other pod on it, this rule allows any node.
  const besideOthers = {
    labelSelector: { matchLabels: { [LABELS.claim]: claim } },
    topologyKey: 'kubernetes.io/hostname',
  };
  return job(
    options,
    { claim },
    {
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [besideOthers] } },
      tolerations: [...(options.tolerations ?? []), { key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }],
    },
  );
}

/** A pod that starts only if the network is fenced. */
export function fencePod(options: ClusterOptions, witnesses: string[]): V1Pod {
  const command = [...POD_PROGRAM, ...fenceArguments('loopback', witnesses)];
  const setUp = container({ name: 'set-up', image: options.serverImage, command, resources: JOB_RESOURCES });
  return job(options, {}, { initContainers: [setUp] });
}
