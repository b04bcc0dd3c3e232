import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PatientAgent } from '../engine/patient-agent.ts';
import { Kubectl } from '../kubernetes/kubectl.ts';
import { Agent } from '../support/agent.ts';

/** The guests' nodes. */
export const [FIRST, SECOND] = ['127.0.0.2', '127.0.0.3'];
const CALL_TIMEOUT_MS = 10 * 60_000;
const { KUBECONFIG = '', CLUSTER_SERVER_IMAGE, CLUSTER_SANDBOX_IMAGE } = process.env;

/** The server alone finds this name, on its own loopback. A workspace would take a loopback address for its own. */
export const ORIGIN_HOST = 'origin.test';
const RESOLVER = `import dns from 'node:dns/promises';
  const { lookup } = dns;
  dns.lookup = (host, options) => lookup(host === '${ORIGIN_HOST}' ? '127.0.0.1' : host, options);
  (await import('node:module')).syncBuiltinESMExports();`;
const NODE_OPTIONS = `--import=data:text/javascript;base64,${btoa(RESOLVER)}`;

const VALUES = {
  image: CLUSTER_SERVER_IMAGE,
  workspaces: { image: CLUSTER_SANDBOX_IMAGE, volumeSize: '2Gi', requests: { memoryMb: 256, cpus: 0.05 } },
  config: {
    workspaces: {
      default: { idle_minutes: 0 },
      small: { limits: { memory_mb: 400, cpus: 1 } },
      open: { network: 'full' },
      drowsy: { idle_minutes: 0.5 },
      unpullable: { image: 'localhost:1/no-such-image:1' },
    },
  },
};

/** The chart, installed in two new namespaces. A subclass runs the server. */
export abstract class Installation {
  readonly name = `berth-test-${randomBytes(3).toString('hex')}`;
  readonly kubectl = new Kubectl(KUBECONFIG);
  readonly inServers = `--namespace=${this.name}`;
  readonly inWorkspaces = `--namespace=${this.name}-workspaces`;
  /** Where the server answers, on loopback. */
  port = 0;
  agent!: PatientAgent;
  private adminToken = '';

  /** Installs the chart and starts the server. Gives the owner's token. */
  protected abstract startServer(): Promise<string>;
  protected abstract logs(): Promise<string>;
  abstract restartServer(signal: 'SIGKILL' | 'SIGTERM'): Promise<void>;
  abstract whileStopped(work: () => Promise<unknown>): Promise<void>;
  /** Finds the server again after an outage of the API server. */
  abstract reach(): Promise<void>;
  /** The output of a `berth` command that must succeed. */
  abstract berth(...args: string[]): Promise<string>;
  /** The command that runs a program where the server runs. */
  abstract besideServer(...command: string[]): string[];
  /** Its address in the cluster, if it has one. */
  abstract serverAddress(): Promise<string | undefined>;

  async install() {
    const token = await this.startServer();
    this.adminToken = JSON.parse(await this.berth('token', 'create', 'suite', '--admin', '--json')).secret;
    await this.kubectl.run('rollout', 'status', 'deploy/witness', this.inWorkspaces, '--timeout=20m');
    const { client } = await Agent.connect(`http://127.0.0.1:${this.port}/mcp`, token);
    this.agent = new PatientAgent(client, { timeout: CALL_TIMEOUT_MS });
  }

  /** Calls the JSON API as the owner. Under emulation that is far quicker than a command. */
  async api(method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `Bearer ${this.adminToken}`, ...(body && { 'content-type': 'application/json' }) };
    const reply = await fetch(`http://127.0.0.1:${this.port}${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path} failed: ${await reply.text()}`);
    return reply.json();
  }

  async createAwayFrom(node: string, args: Record<string, unknown>) {
    await this.kubectl.run('cordon', node);
    await this.agent.call('create_workspace', args).finally(() => this.kubectl.run('uncordon', node));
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
    writeFileSync(join(tmpdir(), 'berth-cluster-test.log'), await this.logs().catch(String));
    await this.kubectl.run('delete', 'namespace', this.name, `${this.name}-workspaces`, '--wait=false');
  }

  protected applyChart({ env, ...values }: { env?: object; server: object }) {
    return this.kubectl.install(this.name, { ...VALUES, ...values, env: { ...env, NODE_OPTIONS } });
  }
}
