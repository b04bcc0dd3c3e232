import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../deploy/free-port.ts';
import { Kubectl } from './kubectl.ts';

export const CONTROL_PLANE_PROGRAMS = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
  'helm',
];

/** The address of the `kubernetes` service, the first of its range. The API server's certificate names it. */
export const API_ADDRESS = '10.0.2.97';

const START_TIMEOUT_MS = 5 * 60_000;

/** Kubernetes' own etcd, API server, controllers and scheduler, on loopback. It runs no container. */
export class ControlPlane {
  readonly dir = mkdtempSync(join(tmpdir(), 'berth-control-plane-'));
  readonly token = randomBytes(16).toString('hex');
  readonly certificate = join(this.dir, 'apiserver.crt');
  readonly kubeconfig = join(this.dir, 'admin.json');
  readonly kubectl = new Kubectl(this.kubeconfig);
  port = 0;
  private etcd = '';
  private readonly processes = new Map<string, ChildProcess>();

  async start(controllerFlags: string[]) {
    this.port = await freePort();
    this.etcd = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(this.dir, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(this.dir, 'tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    writeFileSync(this.kubeconfig, this.configFor(this.token));
    this.run('etcd', [
      `--listen-client-urls=${this.etcd}`,
      `--advertise-client-urls=${this.etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ]);
    await this.startApiServer();
    const common = [`--kubeconfig=${this.kubeconfig}`, '--leader-elect=false', '--secure-port=0'];
    this.run('kube-controller-manager', [...common, `--root-ca-file=${this.certificate}`, ...controllerFlags]);
    this.run('kube-scheduler', common);
  }

  /** A kubeconfig, as text. */
  configFor(token: string, server = `https://127.0.0.1:${this.port}`, authority = this.certificate) {
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': authority } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    });
  }

  async startApiServer() {
    const server = this.run('kube-apiserver', [
      `--etcd-servers=${this.etcd}`,
      '--bind-address=127.0.0.1',
      `--secure-port=${this.port}`,
      `--advertise-address=${API_ADDRESS}`,
      '--service-cluster-ip-range=10.0.2.96/27',
      '--endpoint-reconciler-type=none',
      '--cert-dir=.',
      '--token-auth-file=tokens.csv',
      '--authorization-mode=RBAC',
      // So that it is Pod Security which refuses a privileged pod.
      '--allow-privileged',
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-account-key-file=accounts.key',
      '--service-account-signing-key-file=accounts.key',
      '--kubelet-preferred-address-types=Hostname',
    ]);
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await this.kubectl.run('get', '--raw=/readyz').catch(() => false))) {
      if (server.exitCode !== null || Date.now() > deadline)
        throw new Error(`No API server: ${readFileSync(join(this.dir, 'kube-apiserver.log'), 'utf8').slice(-2000)}`);
      await sleep(1000);
    }
  }

  stopApiServer() {
    return this.end('kube-apiserver');
  }

  async stop() {
    for (const program of [...this.processes.keys()].reverse()) await this.end(program);
    rmSync(this.dir, { recursive: true, force: true });
  }

  private run(program: string, args: string[]) {
    const log = openSync(join(this.dir, `${program}.log`), 'a');
    // It ends with this process, however that ends.
    const child = spawn('setpriv', ['--pdeathsig=KILL', program, ...args], {
      cwd: this.dir,
      stdio: ['ignore', log, log],
    });
    this.processes.set(program, child);
    return child;
  }

  private async end(program: string) {
    const child = this.processes.get(program);
    this.processes.delete(program);
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }
}
