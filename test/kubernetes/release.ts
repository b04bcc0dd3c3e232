import { join } from 'node:path';
import { vi } from 'vitest';
import { Berth } from '../support/berth.ts';
import { ControlPlane } from './control-plane.ts';
import { Kubectl } from './kubectl.ts';
import { configureAsRelease } from './outside-server.ts';

export const IN_SERVERS = '--namespace=berth';
export const IN_WORKSPACES = '--namespace=berth-workspaces';

/** With no kubelet, the controller of nodes would declare the node lost. */
const CONTROLLERS = 'deployment,replicaset,persistentvolume-binder,pvc-protection,resourcequota';

const POOL = { pool: 'workspaces' };
const VALUES = {
  image: 'localhost/server:1',
  host: 'berth.example.com',
  previewDomain: '*-berth.example.com',
  ingress: { enabled: true, tlsSecret: 'certificate' },
  tunnel: { enabled: true, tokenSecret: 'tunnel' },
  env: { BERTH_HISTORY_AUTOMATIC: false, BERTH_QUOTA_DISK_MB: 20_000_000 },
  config: { workspaces: { tiny: { limits: { memory_mb: 128, cpus: 0.5 } } } },
  workspaces: {
    image: 'localhost/sandbox:1',
    imagePullSecrets: ['registry'],
    runtimeClass: 'gvisor',
    nodeSelector: POOL,
    storageClass: 'local',
    witnesses: 1,
  },
};

const SURROUNDINGS = [
  {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'berth', labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  },
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: 'berth' } },
  { apiVersion: 'v1', kind: 'Node', metadata: { name: 'only', labels: POOL } },
  { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'gvisor' }, handler: 'runsc' },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'local' },
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  },
];

export const RUNNING = {
  phase: 'Running',
  podIP: '10.244.0.9',
  conditions: [{ type: 'Ready', status: 'True' }],
  containerStatuses: [{ name: 'main', ready: true, state: { running: {} } }],
};

/**
 * The chart on a real control plane, and a server that runs here with the chart's settings and account. Its one node
 * has no kubelet, so the tests report what a kubelet would.
 */
export class Release {
  readonly plane = new ControlPlane();
  readonly admin = this.plane.kubectl;
  readonly berth = new Berth();
  readonly asServer = new Kubectl(join(this.berth.dir, 'kubeconfig'));

  async install() {
    const { admin, berth } = this;
    await this.plane.start([`--controllers=${CONTROLLERS}`]);
    await admin.create(SURROUNDINGS);
    await admin.run('patch', 'node', 'only', '--patch={"spec":{"taints":null}}');
    await this.giveNode('400Mi');
    await admin.install('berth', VALUES);
    await this.report((await this.scheduledPod('berth.role=witness')).metadata.name, RUNNING);
    await configureAsRelease(berth, admin, 'berth');
    await berth.open();
  }

  upgrade(workspaces: object) {
    return this.admin.install('berth', { ...VALUES, workspaces: { ...VALUES.workspaces, ...workspaces } });
  }

  giveNode(memory: string) {
    const capacity = { cpu: '8', memory, pods: '50', 'ephemeral-storage': '100Gi' };
    const patch = JSON.stringify({ status: { capacity, allocatable: capacity } });
    return this.admin.run('patch', 'node', 'only', '--subresource=status', `--patch=${patch}`);
  }

  /** Nothing mounts them. */
  addVolumes(count: number) {
    const spec = { storageClassName: 'local', capacity: { storage: '20Gi' }, accessModes: ['ReadWriteOnce'] };
    const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { generateName: 'volume-' } };
    return this.admin.create(Array(count).fill({ ...volume, spec: { ...spec, hostPath: { path: '/nowhere' } } }));
  }

  /** Waits until the scheduler has placed a pod with this label. */
  scheduledPod(selector: string) {
    const find = async () => {
      const { items } = await this.admin.get('pods', `--selector=${selector}`, IN_WORKSPACES);
      return items.find(({ metadata, spec }: any) => spec.nodeName && !metadata.deletionTimestamp);
    };
    return vi.waitUntil(find, { interval: 500, timeout: 120_000 });
  }

  report(pod: string, status: object) {
    const patch = `--patch=${JSON.stringify({ status })}`;
    return this.admin.run('patch', 'pod', pod, IN_WORKSPACES, '--subresource=status', '--type=merge', patch);
  }

  /** What a kubelet does once a deleted pod's containers have ended. */
  confirmEnd(selector: string) {
    return this.admin.run('delete', 'pods', `--selector=${selector}`, '--force', IN_WORKSPACES);
  }

  async dispose() {
    await this.berth.dispose();
    await this.plane.stop();
  }
}
