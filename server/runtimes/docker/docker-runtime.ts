import { createHash } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type { Container, ContainerInspectInfo, MountSettings } from 'dockerode';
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
import type { Check } from '../../lib/check.ts';
import type { ProgramResult } from '../../lib/run-program.ts';
import { type Bundle, removeBundles } from '../bundle.ts';
import { createFolders, type PlacedSpec, place } from '../folders/layout.ts';
import { dockerChecks } from './checks.ts';
import { bind, LABELS, volume, workspaceContainer } from './containers.ts';
import { DATA_ENTRIES, dockerDescription } from './description.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import { type Host, inspectHost } from './host.ts';
import type { Paths } from './host-paths.ts';
import { ensureImage, localImageId } from './images.ts';
import { type DockerJob, runJob } from './jobs.ts';
import { openRelay } from './relay.ts';
import { removeWorkspaceContainer } from './removal.ts';
import { scratchFolder } from './replacing.ts';
import { DockerStorage } from './storage.ts';
import { SystemFiles } from './system.ts';
import { usageOf } from './usage.ts';
import { operatorIn, UNPRIVILEGED, userFor, writeAccounts } from './user.ts';
import { type VolumeNames, Volumes } from './volumes.ts';

export interface DockerOptions {
  installationId: string;
  dataDir: string;
  /** Asked only when a workspace starts. */
  bundle(): Bundle;
  image: string;
  ociRuntime: string | undefined;
  log: Logger;
  /** Set in the keeper, which touches only what is its Compose project's, and mounts only what `paths` lets it. */
  guard?: { project: string; paths: Paths };
}

/** One container for each workspace. The engine's labels are the only record, so any process can take over. */
export class DockerRuntime implements Runtime {
  readonly storage: DockerStorage;
  readonly dataEntries: string[] = DATA_ENTRIES;
  private readonly volumes: Volumes;
  private readonly system: SystemFiles;
  private knownHost: Host | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: DockerOptions,
  ) {
    const { dataDir, guard, log } = options;
    this.volumes = new Volumes(engine, dataDir, guard?.project);
    this.system = new SystemFiles(engine, log);
    this.storage = new DockerStorage({
      dataDir,
      volumes: this.volumes,
      isGuarded: guard !== undefined,
      runJob: (job) => this.runJob(job),
      saveSystem: (id) => this.saveSystem(id),
    });
  }

  get description(): RuntimeDescription {
    return dockerDescription(Object.values(this.knownHost?.canLimit ?? {}).every(Boolean));
  }

  async start(requested: SandboxSpec): Promise<Sandbox> {
    const spec = place(this.options.dataDir, requested);
    const image = spec.image ?? this.options.image;
    const bundle = this.options.bundle();
    const [host, found] = await Promise.all([this.host(), this.find(spec.id)]);
    let volumes = this.volumes.of(spec.id);
    if (!volumes && !spec.root) await createFolders(spec);
    // A stopped container with root may hold system files that could not be saved, so it is used again.
    const isUsable = found?.State.Status === 'running' || (found && spec.root);
    if (isUsable && found.Config.Labels[LABELS.shape] === this.shapeOf(spec, storageMounts(spec, host, volumes))) {
      const isCurrent =
        found.Image === (await localImageId(this.engine, image)) &&
        found.Config.Labels[LABELS.bundle] === bundle.version;
      if (found.State.Running || isCurrent) {
        if (spec.root) await this.run(await this.container(found.Id), found.Image);
        return { outdated: !isCurrent };
      }
    }

    // The image comes first, so that no running process is ended when it is missing.
    const imageId = await ensureImage(this.engine, image);
    if (found) await this.stop(spec.id);
    if (spec.root) volumes ??= await this.storage.moveToVolumes(spec.id);
    const stored = storageMounts(spec, host, volumes);
    const user = spec.root
      ? UNPRIVILEGED
      : await userFor(spec, host, volumes, (job) => this.runJob(job), this.options.log);
    // With root the accounts are the image's own, so that packages can add theirs.
    const readOnly = { [SANDBOX.bundle]: bundle.dir, ...(!spec.root && (await writeAccounts(spec.runtimeDir, user))) };
    const labels = { ...this.labels(host), [LABELS.workspace]: spec.id };
    const network = spec.network === 'full' ? await this.ownNetwork(spec, labels) : 'none';
    const placement = {
      image,
      user,
      mounts: [...stored, ...Object.entries(readOnly).map(([at, path]) => bind(host.paths.of(path), at, 'read-only'))],
      ociRuntime: this.options.ociRuntime,
      labels: {
        ...labels,
        [LABELS.shape]: this.shapeOf(spec, stored),
        [LABELS.bundle]: bundle.version,
        ...(spec.root && { [LABELS.root]: 'true' }),
      },
    };
    const options = workspaceContainer(placement, { network, limits: spec.limits, host, root: spec.root });
    const container = await this.engine.ask((docker) =>
      docker.createContainer({ ...options, name: this.nameOf(spec.id) }),
    );
    await this.run(container, spec.root ? imageId : undefined);
    return { outdated: false };
  }

  async connect(spec: SandboxSpec): Promise<Duplex> {
    const first = await this.openRelay(spec.id);
    if (first) return first;
    // The engine reports a container as running for a moment after its daemon has died.
    await this.stop(spec.id);
    await this.start(spec);
    const second = await this.openRelay(spec.id);
    if (second) return second;
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      `The workspace's daemon does not start. Its image needs bash, glibc, libstdc++ and libatomic; the operator finds the cause with \`docker logs ${this.nameOf(spec.id)}\`.`,
    );
  }

  async stop(id: string): Promise<void> {
    const found = await this.find(id);
    if (found) await removeWorkspaceContainer(this.engine, this.system, found);
    const network = await this.findNetwork(id);
    if (network) await this.engine.find((docker) => docker.getNetwork(network).remove());
  }

  async running(): Promise<string[]> {
    const { installationId, guard } = this.options;
    const label = [`${LABELS.installation}=${installationId}`, LABELS.workspace];
    if (guard) label.push(`${LABELS.project}=${guard.project}`);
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
    const { dataDir, image, guard } = this.options;
    const scratch = scratchFolder({ dataDir, isGuarded: guard !== undefined });
    return dockerChecks(this, (job) => this.runJob(job), { scratch, image });
  }

  async uninstall(): Promise<{ nextStep: string }> {
    removeBundles(this.options.dataDir, this.options.guard !== undefined);
    return {
      nextStep:
        "`docker compose --profile '*' down --rmi local --volumes` removes the containers, images and certificates.",
    };
  }

  /** `imageId` is given for a workspace with root, whose system files are then put in place. */
  private async run(container: Container, imageId: string | undefined): Promise<void> {
    await this.engine.ask(() => container.start().catch(ignoreStatus(304)));
    if (imageId) await this.system.restore(container, imageId);
  }

  private async saveSystem(id: string): Promise<void> {
    const found = await this.find(id);
    if (!found?.Config.Labels[LABELS.root]) return;
    await (found.State.Running ? this.system.save(await this.container(found.Id)) : this.stop(id));
  }

  private async openRelay(id: string): Promise<Duplex | undefined> {
    const found = await this.find(id);
    return found && openRelay(this.engine, found.Id);
  }

  private container(id: string): Promise<Container> {
    return this.engine.ask(async (docker) => docker.getContainer(id));
  }

  private async find(id: string): Promise<ContainerInspectInfo | undefined> {
    const found = await this.engine.find((docker) => docker.getContainer(this.nameOf(id)).inspect());
    if (found) this.requireOwn(found.Config.Labels);
    return found;
  }

  private async findNetwork(id: string): Promise<string | undefined> {
    const found = await this.engine.find((docker) => docker.getNetwork(this.nameOf(id)).inspect());
    if (found) this.requireOwn(found.Labels);
    return found?.Id;
  }

  /** The server chooses both halves of a name, and could so name what is another installation's or a stranger's. */
  private requireOwn(labels: Record<string, string> | undefined): void {
    const { guard } = this.options;
    if (!guard || (labels?.[LABELS.project] === guard.project && labels[LABELS.workspace])) return;
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      "A container or network that is not this Compose project's has this workspace's name. The operator can remove it.",
    );
  }

  private shapeOf({ network, limits }: SandboxSpec, mounts: MountSettings[]): string {
    const { memoryMb, cpus, pids } = limits;
    const shape = [mounts.map(({ Source }) => Source), network, memoryMb, cpus, pids, this.options.ociRuntime];
    return createHash('sha256').update(JSON.stringify(shape)).digest('hex');
  }

  private async runJob(job: DockerJob): Promise<ProgramResult> {
    const { image, ociRuntime } = this.options;
    const [host] = await Promise.all([this.host(), ensureImage(this.engine, image)]);
    const labels = { ...this.labels(host), [LABELS.job]: job.command[0] ?? '' };
    return runJob(this.engine, host, { image, ociRuntime, labels, user: operatorIn(host) }, job);
  }

  private async host(): Promise<Host> {
    if (this.knownHost) return this.knownHost;
    this.knownHost = { ...(await inspectHost(this.engine, this.options.dataDir)), ...this.options.guard };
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
    if (!(await this.findNetwork(spec.id)))
      await this.engine.ask((docker) => docker.createNetwork({ Name, Labels, CheckDuplicate: true }));
    return Name;
  }
}

/** Only a workspace with root gets `system`, so the mounts also tell the two kinds apart. */
function storageMounts(spec: PlacedSpec, { paths }: Host, volumes: VolumeNames | undefined): MountSettings[] {
  if (spec.root && !volumes) return [];
  const mounts = (['files', 'home', 'state'] as const).map((part) =>
    volumes && !(part === 'files' && spec.dir)
      ? volume(volumes[part], SANDBOX[part], 'writable')
      : bind(paths.ofWorkspaceFolder(spec.folders[part]), SANDBOX[part], 'writable'),
  );
  return spec.root && volumes ? [...mounts, volume(volumes.system, SANDBOX.system, 'writable')] : mounts;
}
