import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, vi } from 'vitest';
import { freePort } from '../deploy/free-port.ts';
import { PATIENCE } from '../engine/deployment.ts';
import { FIRST, Installation } from './installation.ts';

/** The guests' second node is the one to be killed. */
const PLACEMENT = process.env.GUEST_SWITCHES ? { nodeSelector: { 'kubernetes.io/hostname': FIRST } } : {};

/** The chart's own server, reached by `kubectl port-forward`. */
export class ServerInPod extends Installation {
  private forwarder: ChildProcess | undefined;

  protected async startServer() {
    this.port = await freePort();
    await this.upgrade();
    await vi.waitUntil(async () => (await this.logs()).includes('Ready.'), PATIENCE);
    return /Token +(\S+) +\(shown only/.exec(await this.logs())![1]!;
  }

  protected logs() {
    return this.kubectl.run('logs', `deploy/${this.name}`, this.inServers);
  }

  async restartServer(signal: 'SIGKILL' | 'SIGTERM') {
    if (signal === 'SIGTERM') return this.upgrade({ env: { RESTARTED_AT: Date.now() } });
    const container = async () => (await this.serverPod()).status.containerStatuses[0];
    const { restartCount } = await container();
    // This ends every process of the pod but its first, and the exec with them.
    await this.exec('sh', '-c', 'kill -9 -1').catch(() => {});
    await expect.poll(container).toMatchObject({ restartCount: restartCount + 1, ready: true });
    await this.reach();
  }

  async whileStopped(work: () => Promise<unknown>) {
    await this.upgrade({ maintenance: true });
    await work().finally(() => this.upgrade());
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
    await vi.waitUntil(() => answers().catch(() => false), PATIENCE);
  }

  berth(...args: string[]) {
    return this.exec('berth', ...args);
  }

  besideServer(...command: string[]) {
    return ['kubectl', 'exec', '--stdin', `deploy/${this.name}`, this.inServers, '--', ...command];
  }

  async serverAddress() {
    return (await this.serverPod()).status.podIP;
  }

  override async dispose() {
    await this.endForward();
    await super.dispose();
  }

  private async upgrade(values: { maintenance?: boolean; env?: object } = {}) {
    await this.applyChart({ server: PLACEMENT, ...values });
    await this.kubectl.run('rollout', 'status', `deploy/${this.name}`, this.inServers, '--timeout=20m');
    if (!values.maintenance) await this.reach();
  }

  private async serverPod() {
    return (await this.kubectl.get('pods', this.inServers)).items[0];
  }

  private exec(...command: string[]) {
    return this.kubectl.run('exec', `deploy/${this.name}`, this.inServers, '--', ...command);
  }

  private async endForward() {
    if (this.forwarder?.kill()) await once(this.forwarder, 'exit');
  }
}
