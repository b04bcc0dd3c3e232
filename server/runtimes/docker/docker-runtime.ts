import { createHash } from 'node:crypto';
import { lstat } from 'node:fs/promises';
import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type {
  Runtime,
  RuntimeDescription,
  Sandbox,
  SandboxSpec,
  SandboxUsage,
} from '../../kernel/workspaces/runtime.ts';
import type { WorkspaceStorage } from '../../kernel/workspaces/storage.ts';
import type { Check } from '../../lib/check.ts';
import { contains } from '../../lib/paths.ts';
import type { ProgramResult } from '../../lib/run-program.ts';
import { BUNDLES_FOLDER, type Bundle, removeBundles } from '../bundle.ts';
import type { SandboxJob } from '../folders/job.ts';
import { createFolders, type PlacedSpec, place, WORKSPACES_FOLDER } from '../folders/layout.ts';
import { FolderStorage } from '../folders/storage.ts';
import { dockerChecks } from './checks.ts';
import { bind, LABELS, workspaceContainer } from './containers.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import { type Host, inspectHost } from './host.ts';
import { ensureImage, localImageId } from './images.ts';
import { runJob } from './jobs.ts';
import { openRelay } from './relay.ts';
import { usageOf } from './usage.ts';
import { operatorIn, UNPRIVILEGED, type User, writeAccounts } from './user.ts';

export interface DockerOptions {
  installationId: string;
  dataDir: string;
  bundle: Bundle;
  image: string;
  ociRuntime: string | undefined;
  log: Logger;
}

/** One container for each workspace. The engine's labels are the only record, so any process can take over. */
export class DockerRuntime implements Runtime {
  readonly storage: WorkspaceStorage;
  readonly dataEntries: string[] = [WORKSPACES_FOLDER, BUNDLES_FOLDER];
  private knownHost: Host | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: DockerOptions,
  ) {
    this.storage = new FolderStorage(options.dataDir, (job) => this.runJob(job));
  }

  get description(): RuntimeDescription {
    const enforcesLimits = Object.values(this.knownHost?.canLimit ?? {}).every(Boolean);
    return { name: 'docker', isolation: 'container', enforcesLimits };
  }

  async start(requested: SandboxSpec): Promise<Sandbox> {
    const spec = place(this.options.dataDir, requested);
    createFolders(spec);
    const image = spec.image ?? this.options.image;
    const [host, found] = await Promise.all([
      this.host(),
      this.engine.find((docker) => docker.getContainer(this.nameOf(spec.id)).inspect()),
    ]);
    const mounts = [
      bind(host.paths.ofWorkspaceFolder(spec.folders.files), SANDBOX.files, 'writable'),
      bind(host.paths.ofWorkspaceFolder(spec.folders.home), SANDBOX.home, 'writable'),
      bind(host.paths.ofWorkspaceFolder(spec.folders.state), SANDBOX.state, 'writable'),
    ];
    const { memoryMb, cpus, pids } = spec.limits;
    const { ociRuntime, bundle } = this.options;
    const shape = createHash('sha256')
      .update(JSON.stringify([mounts.map(({ Source }) => Source), spec.network, memoryMb, cpus, pids, ociRuntime]))
      .digest('hex');
    if (found?.State.Status === 'running' && found.Config.Labels[LABELS.shape] === shape) {
      const sameImage = found.Image === (await localImageId(this.engine, image));
      return { outdated: !sameImage || found.Config.Labels[LABELS.bundle] !== bundle.version };
    }

    // The image comes first, so that no running process is ended when it is missing.
    await ensureImage(this.engine, image);
    if (found) await this.stop(spec.id);
    const user = await this.userFor(spec, host);
    const readOnly = { [SANDBOX.bundle]: bundle.dir, ...(await writeAccounts(spec.runtimeDir, user)) };
    for (const [target, path] of Object.entries(readOnly)) mounts.push(bind(host.paths.of(path), target, 'read-only'));
    const labels = { ...this.labels(host), [LABELS.workspace]: spec.id };
    const network = spec.network === 'full' ? await this.ownNetwork(spec, labels) : 'none';
    const placement = {
      image,
      user,
      mounts,
      ociRuntime,
      labels: { ...labels, [LABELS.shape]: shape, [LABELS.bundle]: bundle.version },
    };
    const container = workspaceContainer(placement, { network, limits: spec.limits, host });
    await this.engine.ask(async (docker) =>
      (await docker.createContainer({ ...container, name: this.nameOf(spec.id) })).start(),
    );
    return { outdated: false };
  }

  async connect(spec: SandboxSpec): Promise<Duplex> {
    const first = await openRelay(this.engine, this.nameOf(spec.id));
    if (first) return first;
    // The engine reports a container as running for a moment after its daemon has died.
    await this.stop(spec.id);
    await this.start(spec);
    const second = await openRelay(this.engine, this.nameOf(spec.id));
    if (second) return second;
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      `The workspace's daemon does not start. Its image needs bash, glibc, libstdc++ and libatomic; the operator finds the cause with \`docker logs ${this.nameOf(spec.id)}\`.`,
    );
  }

  async stop(id: string): Promise<void> {
    const name = this.nameOf(id);
    await this.engine.ask(async (docker) => {
      const container = docker.getContainer(name);
      await container.remove({ force: true, v: true }).catch(async (error) => {
        // A conflict means that someone else is removing it.
        ignoreStatus(404, 409)(error);
        await container.wait({ condition: 'removed' }).catch(ignoreStatus(404));
      });
      await docker.getNetwork(name).remove().catch(ignoreStatus(404));
    });
  }

  async running(): Promise<string[]> {
    const label = [`${LABELS.installation}=${this.options.installationId}`, LABELS.workspace];
    const containers = await this.engine.ask((docker) => docker.listContainers({ filters: { label } }));
    return containers.map(({ Labels }) => Labels[LABELS.workspace] as string);
  }

  async usage(): Promise<Map<string, SandboxUsage>> {
    const usage = new Map<string, SandboxUsage>();
    const measure = async (id: string): Promise<void> => {
      const stats = await this.engine.find((docker) =>
        docker.getContainer(this.nameOf(id)).stats({ stream: false, 'one-shot': true }),
      );
      if (stats) usage.set(id, usageOf(stats));
    };
    await Promise.all((await this.running()).map(measure));
    return usage;
  }

  checks(): Check[] {
    return dockerChecks(this, (job) => this.runJob(job), this.options);
  }

  async uninstall(): Promise<{ nextStep: string }> {
    removeBundles(this.options.dataDir);
    return {
      nextStep:
        "`docker compose --profile '*' down --rmi local --volumes` removes the containers, images and certificates.",
    };
  }

  private async runJob(job: SandboxJob): Promise<ProgramResult> {
    const { image, ociRuntime } = this.options;
    const [host] = await Promise.all([this.host(), ensureImage(this.engine, image)]);
    const labels = { ...this.labels(host), [LABELS.job]: job.command[0] ?? '' };
    return runJob(this.engine, host, { image, ociRuntime, labels, user: operatorIn(host) }, job);
  }

  private async host(): Promise<Host> {
    if (this.knownHost) return this.knownHost;
    this.knownHost = await inspectHost(this.engine, this.options.dataDir);
    if (!this.description.enforcesLimits) {
      this.options.log.warn(this.knownHost.canLimit, 'The Docker engine cannot enforce every limit on a workspace');
    }
    return this.knownHost;
  }

  private nameOf(id: string): string {
    return `berth-${this.options.installationId}-${id}`;
  }

  private labels({ project }: Host): Record<string, string> {
    return { [LABELS.installation]: this.options.installationId, ...(project && { [LABELS.project]: project }) };
  }

  /** The engine routes nothing between two networks, so a workspace alone on one reaches no other container. */
  private async ownNetwork(spec: SandboxSpec, Labels: Record<string, string>): Promise<string> {
    const Name = this.nameOf(spec.id);
    await this.engine.ask((docker) =>
      docker.createNetwork({ Name, Labels, CheckDuplicate: true }).catch(ignoreStatus(409)),
    );
    return Name;
  }

  /** The operator, unless that is the host's real root: then whoever owns a mounted folder, or an unprivileged user. */
  private async userFor(spec: PlacedSpec, host: Host): Promise<User> {
    const operator = operatorIn(host);
    if (host.rootless || operator.uid !== 0) return operator;
    const owner = await lstat(spec.folders.files);
    const user = owner.uid === 0 ? UNPRIVILEGED : { uid: owner.uid, gid: owner.gid };
    const folders: Record<string, string> = {};
    for (const [name, folder] of Object.entries(spec.folders)) {
      if (contains(this.options.dataDir, folder) && (await lstat(folder)).uid !== user.uid) folders[name] = folder;
    }
    if (Object.keys(folders).length === 0) return user;
    const command = ['chown', '-R', '-h', `${user.uid}:${user.gid}`, ...Object.keys(folders)];
    const { exitCode, stderr } = await this.runJob({ folders, writable: true, command });
    if (exitCode !== 0) this.options.log.warn({ stderr }, "A workspace's folders could not be given to its user");
    return user;
  }
}
