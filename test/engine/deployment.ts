import { appendFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { freePort } from '../deploy/free-port.ts';
import { Agent } from '../support/agent.ts';
import { PatientAgent } from './patient-agent.ts';
import { composeCommand, output } from './programs.ts';
import { checkOutRelease } from './release.ts';

export const PROJECT = 'berth-engine-test';

export const MIRROR_IMAGE = `${PROJECT}-mirror`;
/** The server of the release, in a guest. */
export const RELEASED_IMAGE = `${PROJECT}-released`;

const SOURCE = join(import.meta.dirname, '../..');
/** An operator that no image has heard of. */
const OPERATOR_UID = process.getuid?.() || 4321;

/** The guest's clock runs slow while it works, so a call's 45 seconds there can be minutes here. */
const CALL_TIMEOUT_MS = 10 * 60_000;
export const PATIENCE = { timeout: CALL_TIMEOUT_MS, interval: 4000 };

/** Under emulation a health check takes seconds, so at the shipped pace the checks would leave time for nothing else. */
const UNHURRIED_CHECKS = JSON.stringify({
  services: Object.fromEntries(
    ['server', 'caddy', 'caddy-public', 'quick-tunnel', 'preview-tunnel', 'named-tunnel'].map((name) => [
      name,
      { healthcheck: { start_interval: '1m', interval: '10m', timeout: '5m', start_period: '10m' } },
    ]),
  ),
});

export const WORKSPACES = `
workspaces:
  small: { limits: { memory_mb: 400, pids: 100, cpus: 64 } }
  listed: { network: allowlist, private_hosts: ['caddy:8080'] }
  offline: { network: none, private_hosts: ['caddy:8080'] }
  left: { network: full }
  right: { network: full }
`;

export const docker = (...args: string[]) => output(['docker', ...args]);

/** A fresh checkout under Compose. A guest gets a copy at the same path, and has the images already. */
export class Deployment {
  readonly dir = join(tmpdir(), PROJECT);
  readonly inGuest = Boolean(process.env.GUEST_PORT);
  /** The operator is then root in every container, and there may be no cgroups to enforce limits. */
  rootless = false;
  port = 0;
  token = '';
  agent!: PatientAgent;
  private composeCommand: string[] = [];
  private hasWorkspaces = false;

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  async create() {
    this.composeCommand = composeCommand();
    this.rootless = (await docker('info', '--format={{.SecurityOptions}}')).includes('rootless');
    this.port = Number(process.env.GUEST_PORT ?? (await freePort()));
    rmSync(this.dir, { recursive: true, force: true });
    writeFileSync(`${this.dir}.log`, '');
    await this.checkOut();
  }

  /** Puts this version's files in the checkout, as `git pull` would, and builds its images. */
  async checkOut() {
    const listed = await output(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
      cwd: SOURCE,
    });
    // The guest builds nothing, so it needs no sources.
    const unused = this.inGuest ? /^(server|console|test|bench|docs|sandbox-image\/(daemon|protocol))\// : /^test\//;
    for (const file of listed.split('\0').filter((path) => path && !unused.test(path))) {
      cpSync(join(SOURCE, file), join(this.dir, file));
    }
    await this.prepare();
  }

  /** Replaces the installation with a fresh checkout of the release. */
  async checkOutRelease() {
    await this.dispose();
    await checkOutRelease(this.dir);
    for (const unused of this.inGuest ? ['server', 'console', 'test', 'sandbox-image/daemon'] : [])
      rmSync(join(this.dir, unused), { recursive: true });
    await this.prepare();
  }

  private async prepare() {
    await this.write({ 'compose.override.yaml': 'services: {}\n', 'unhurried.json': UNHURRIED_CHECKS });
    if (!this.inGuest) await this.compose('build');
  }

  /** Saves files in the checkout, as its owner. */
  async write(files: Record<string, string>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      writeFileSync(join(this.dir, path), content);
    }
    const owner = this.rootless ? 0 : OPERATOR_UID;
    if (this.inGuest) {
      const pack = `tar -c --numeric-owner --owner=${owner} --group=${owner} . | base64`;
      await this.onHost('base64 -d | tar -x', await output(['sh', '-c', pack], { cwd: this.dir }));
    } else if (process.getuid?.() === 0) await output(['chown', '-R', `${owner}:${owner}`, this.dir]);
  }

  /** Runs a script as root in the checkout, on the engine's machine. */
  onHost(script: string, input?: string) {
    const options = ['--rm', '--interactive', '--network=none', '--user=0', '--entrypoint=sh'];
    const place = [`--volume=${this.dir}:/checkout`, '--workdir=/checkout'];
    return output(['docker', 'run', ...options, ...place, `${PROJECT}-sandbox`, '-c', script], { input });
  }

  compose(...args: string[]) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(BERTH|COMPOSE)_/.test(name));
    const files = this.inGuest && { COMPOSE_FILE: 'compose.yaml:compose.override.yaml:unhurried.json' };
    const env = { ...Object.fromEntries(inherited), ...files, BERTH_PORT: String(this.port) };
    return output([...this.composeCommand, ...args], { cwd: this.dir, env });
  }

  /** Returns once the server has printed its banner and answers through Caddy. */
  async up() {
    await this.compose('up', '--detach', '--no-build', '--remove-orphans');
    await this.ready();
  }

  async ready() {
    const server = await this.compose('ps', '--all', '--quiet', 'server');
    for (;;) {
      const { State, RestartCount } = JSON.parse(await docker('inspect', server))[0];
      const log = await output(['sh', '-c', 'docker logs --since "$0" "$1" 2>&1', State.StartedAt, server]);
      if (RestartCount > 0) throw new Error(`The server does not start:\n${await this.logs('server')}`);
      const failing = await docker('ps', '--filter=status=restarting', `--filter=name=${PROJECT}`, '--quiet');
      if (failing) throw new Error(`A service does not start:\n${await this.logs()}`);
      if (log.includes('Ready.') && (await fetch(`${this.url}/health`).catch(() => undefined))?.ok) return;
      await new Promise((resolve) => setTimeout(resolve, 4000));
    }
  }

  async restartServer() {
    await this.compose('restart', '--no-deps', 'server');
    await this.ready();
  }

  /** Configures a workspace with tight limits, and one or two for each network mode. */
  async addWorkspaces() {
    if (this.hasWorkspaces) return;
    await this.write({ 'config/berth.yaml': WORKSPACES });
    await this.restartServer();
    this.hasWorkspaces = true;
  }

  /** With the token that the first start printed. */
  async connect() {
    this.token = /Token +(\S+) +\(shown only/.exec(await this.logs('server'))![1]!;
    const { client } = await Agent.connect(`${this.url}/mcp`, this.token);
    this.agent = new PatientAgent(client, { timeout: CALL_TIMEOUT_MS });
  }

  logs(...services: string[]) {
    return this.compose('logs', '--no-color', ...services);
  }

  berth(...args: string[]) {
    return this.compose('exec', '-T', 'server', 'berth', ...args);
  }

  /** Runs a module of JavaScript as the server's own user, in its container. */
  async asServer(script: string) {
    const user = await this.onHost('stat -c %u:%g .');
    return this.compose('exec', '-T', `--user=${user}`, 'server', 'node', '--input-type=module', '--eval', script);
  }

  /** Gives the workspaces' image a new id and the variable EDITION, until the function that it returns is called. */
  async replaceImage() {
    const image = `${PROJECT}-sandbox`;
    const earlier = await docker('image', 'inspect', '--format={{.Id}}', image);
    const draft = await docker('create', image);
    await docker('commit', '--change=ENV EDITION=second', draft, image);
    await docker('rm', draft);
    return async () => void (await docker('tag', earlier, image));
  }

  async workspaceContainers(workspace?: string): Promise<any[]> {
    const labels = [`berth.compose-project=${PROJECT}`, workspace ? `berth.workspace=${workspace}` : 'berth.workspace'];
    const ids = await docker('ps', '--all', '--quiet', ...labels.map((label) => `--filter=label=${label}`));
    return ids ? JSON.parse(await docker('inspect', ...ids.split('\n'))) : [];
  }

  async dispose() {
    appendFileSync(`${this.dir}.log`, await this.logs().catch(String));
    await this.compose('--profile', '*', 'down', '--volumes', '--remove-orphans');
    await this.onHost('find . -mindepth 1 -delete');
    rmSync(this.dir, { recursive: true, force: true });
  }
}
