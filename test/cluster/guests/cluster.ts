import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CoreV1Api, KubeConfig, NetworkingV1Api } from '@kubernetes/client-node';
import { freePort } from '../../deploy/free-port.ts';
import { output } from '../../engine/programs.ts';
import { ControlPlane } from '../../kubernetes/control-plane.ts';
import { makeBerthDisk } from './berth-disk.ts';
import { bootGuest, type Guest, VOLUMES_PER_NODE } from './guest.ts';
import { rulesFor } from './policies.ts';

const BOOT_TIMEOUT_MS = 15 * 60_000;

const STORAGE_CLASS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: 'kubernetes.io/no-provisioner',
  volumeBindingMode: 'WaitForFirstConsumer',
};

function volumesOf({ name }: Guest) {
  const onNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [name] }] };
  return Array.from({ length: VOLUMES_PER_NODE }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `${name}-${index + 1}` },
    spec: {
      storageClassName: 'local',
      capacity: { storage: '50Gi' },
      accessModes: ['ReadWriteOnce'],
      local: { path: `/volumes/${index + 1}` },
      nodeAffinity: { required: { nodeSelectorTerms: [onNode] } },
    },
  }));
}

/** A control plane on loopback, and two nodes in QEMU guests. */
export class GuestCluster {
  private readonly plane = new ControlPlane();
  private readonly guests: Guest[] = [];
  private isStopped = false;

  /** The suite posts to it for what no API does. */
  private readonly switches = createServer(async ({ url }, response) => {
    if (url === '/stop-api-server') await this.plane.stopApiServer();
    else if (url === '/start-api-server') await this.plane.startApiServer();
    else if (url === '/kill-second-node') await this.guests[1]!.kill();
    else response.statusCode = 404;
    response.end();
  });

  /** Gives the variables that point the suite at it. */
  async start(cache: string) {
    const { plane, guests } = this;
    await output([join(import.meta.dirname, 'make-system.sh'), cache]);
    await plane.start(['--node-monitor-grace-period=150s']);
    await makeBerthDisk(cache, plane);
    const wire = [await freePort(), await freePort()];
    for (const number of [1, 2]) guests.push(await bootGuest(cache, number, plane.port, wire));
    await plane.kubectl.create([STORAGE_CLASS, ...guests.flatMap(volumesOf)]);
    await this.waitForNodes();
    for (const guest of guests) void this.enforcePolicies(guest);
    await once(this.switches.listen(0, '127.0.0.1'), 'listening');
    return {
      KUBECONFIG: plane.kubeconfig,
      CLUSTER_SERVER_IMAGE: 'localhost/server:test',
      CLUSTER_SANDBOX_IMAGE: 'localhost/sandbox:test',
      GUEST_SWITCHES: `http://127.0.0.1:${(this.switches.address() as AddressInfo).port}`,
    };
  }

  async stop() {
    this.isStopped = true;
    this.switches.close();
    for (const guest of this.guests) await guest.kill();
    await this.plane.stop();
  }

  private async waitForNodes() {
    for (const deadline = Date.now() + BOOT_TIMEOUT_MS; ; await sleep(5000)) {
      const { items } = await this.plane.kubectl.get('nodes');
      if (items.filter((node: any) => !node.spec.taints).length === 2) return;
      if (Date.now() > deadline || !this.guests.every((guest) => guest.isUp()))
        throw new Error(`The nodes did not start. See ${this.guests.map((guest) => guest.consoleLog).join(' and ')}.`);
    }
  }

  /** As with some real plugins, a new pod is open until its address has been seen. */
  private async enforcePolicies(guest: Guest) {
    const config = new KubeConfig();
    config.loadFromFile(this.plane.kubeconfig);
    const [core, networking] = [config.makeApiClient(CoreV1Api), config.makeApiClient(NetworkingV1Api)];
    for (let applied = ''; !this.isStopped && guest.isUp(); await sleep(1500)) {
      const lists = await Promise.all([
        networking.listNetworkPolicyForAllNamespaces(),
        core.listPodForAllNamespaces(),
      ]).catch(() => {});
      const rules = lists ? rulesFor(lists[0].items, lists[1].items) : applied;
      if (rules === applied) continue;
      try {
        await guest.applyRules(rules);
        applied = rules;
      } catch (error) {
        if (guest.isUp()) console.error(`The rules did not reach ${guest.name}: ${error}`);
      }
    }
  }
}
