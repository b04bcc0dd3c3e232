import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePort } from '../deploy/free-port.ts';
import { PatientAgent } from '../engine/patient-agent.ts';
import { Kubectl } from '../kubernetes/kubectl.ts';
import { Agent } from '../support/agent.ts';

const CALL_TIMEOUT_MS = 10 * 60_000;
const { KUBECONFIG = '', CLUSTER_SERVER_IMAGE, CLUSTER_SANDBOX_IMAGE, GUEST_SWITCHES } = process.env;

const CONFIG = {
  workspaces: {
    small: { limits: { memory_mb: 400, cpus: 1 } },
    open: { network: 'full' },
    drowsy: { idle_minutes: 0.5 },
    unpullable: { image: 'localhost:1/no-such-image:1' },
  },
};

/** The chart, installed in two new namespaces and reached by `kubectl port-forward`. */
export class Installation {
  readonly name = `berth-test-${randomBytes(3).toString('hex')}`;
  readonly kubectl = new Kubectl(KUBECONFIG);
  readonly inServers = `--namespace=${this.name}`;
  readonly inWorkspaces = `--namespace=${this.name}-workspaces`;
  port = 0;
  agent!: PatientAgent;
  private forwarder: ChildProcess | undefined;

  async install() {
    this.port = await freePort();
    await this.upgrade();
    await this.kubectl.run('rollout', 'status', 'deploy/witness', this.inWorkspaces, '--timeout=20m');
    await expect.poll(() => this.logs()).toContain('Ready.');
    const token = /Token +(\S+) +\(shown only/.exec(await this.logs())![1]!;
    const { client } = await Agent.connect(`http://127.0.0.1:${this.port}/mcp`, token);
    this.agent = new PatientAgent(client, { timeout: CALL_TIMEOUT_MS });
  }

  async upgrade(values: { maintenance?: boolean; env?: object } = {}) {
    await this.kubectl.install(this.name, {
      image: CLUSTER_SERVER_IMAGE,
      config: CONFIG,
      // The second node is the one to be killed.
      server: GUEST_SWITCHES ? { nodeSelector: { 'kubernetes.io/hostname': '127.0.0.2' } } : {},
      workspaces: { image: CLUSTER_SANDBOX_IMAGE, volumeSize: '2Gi', requests: { memoryMb: 256, cpus: 0.05 } },
      ...values,
    });
    await this.kubectl.run('rollout', 'status', `deploy/${this.name}`, this.inServers, '--timeout=20m');
    if (!values.maintenance) await this.reach();
  }

  async restartServer(signal: 'SIGKILL' | 'SIGTERM') {
    if (signal === 'SIGTERM') return this.upgrade({ env: { RESTARTED_AT: Date.now() } });
    const restarts = async () => (await this.serverPod()).status.containerStatuses[0].restartCount;
    const before = await restarts();
    // This ends every process of the pod but its first, and the exec with them.
    await this.inServer('sh', '-c', 'kill -9 -1').catch(() => {});
    await expect.poll(restarts).toBeGreaterThan(before);
    await this.kubectl.run(
      'wait',
      '--for=condition=Ready',
      `pod/${(await this.serverPod()).metadata.name}`,
      this.inServers,
      '--timeout=20m',
    );
    await this.reach();
  }

  /** A forward ends with its pod or its API server, so each is followed by a new one. */
  async reach() {
    const answers = async () => {
      await this.endForward();
      const args = ['port-forward', `deploy/${this.name}`, `${this.port}:8787`, this.inServers];
      const forwarder = spawn('kubectl', args, { env: this.kubectl.env, stdio: ['ignore', 'pipe', 'ignore'] });
      this.forwarder = forwarder;
      await Promise.race([once(forwarder.stdout.resume(), 'data'), once(forwarder, 'exit')]);
      return (await fetch(`http://127.0.0.1:${this.port}/health`)).ok;
    };
    await expect.poll(answers).toBe(true);
  }

  berth(...args: string[]) {
    return this.inServer('berth', ...args);
  }

  logs() {
    return this.kubectl.run('logs', `deploy/${this.name}`, this.inServers);
  }

  async serverPod() {
    return (await this.kubectl.get('pods', this.inServers)).items[0];
  }

  /** A pod's hostname is its name. */
  async podOf(workspace: string) {
    const name = await this.agent.sh('cat /proc/sys/kernel/hostname', { workspace });
    return this.kubectl.get('pod', name.trim(), this.inWorkspaces);
  }

  /** The names of the workspaces' pods or claims. */
  async names(kind: 'pods' | 'pvc'): Promise<string[]> {
    const { items } = await this.kubectl.get(kind, '--selector=berth.workspace', this.inWorkspaces);
    return items.map(({ metadata }: any) => metadata.name);
  }

  async dispose() {
    await this.endForward();
    writeFileSync(join(tmpdir(), 'berth-cluster-test.log'), await this.logs().catch(String));
    await this.kubectl.run('delete', 'namespace', this.name, `${this.name}-workspaces`, '--wait=false');
  }

  private inServer(...command: string[]) {
    return this.kubectl.run('exec', `deploy/${this.name}`, this.inServers, '--', ...command);
  }

  private async endForward() {
    if (this.forwarder?.kill()) await once(this.forwarder, 'exit');
  }
}
