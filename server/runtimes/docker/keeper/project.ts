import type { ContainerInfo, ContainerInspectInfo } from 'dockerode';
import type { Logger } from 'pino';
import { BerthError, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import type { Mutex } from '../../../lib/mutex.ts';
import { LABELS } from '../containers.ts';
import type { Engine } from '../engine.ts';
import { removeWorkspaceContainer } from '../removal.ts';
import { SystemFiles } from '../system.ts';

const ONE_OFF = 'com.docker.compose.oneoff';

/** The Compose project that the keeper is a service of. */
export class Project {
  constructor(
    private readonly engine: Engine,
    readonly name: string,
    private readonly log: Logger,
  ) {}

  /**
   * A service's container as Compose made it from the operator's files, which nothing inside it can change. One of
   * `docker compose run` counts where there is no other.
   */
  async inspect(service: 'server' | 'keeper'): Promise<ContainerInspectInfo> {
    const rank = ({ State, Labels }: ContainerInfo): number =>
      (State === 'running' ? 2 : 0) + (Labels[ONE_OFF] === 'True' ? 0 : 1);
    const [best] = (await this.containersOf(service)).sort((a, b) => rank(b) - rank(a) || b.Created - a.Created);
    if (best) return this.engine.ask((docker) => docker.getContainer(best.Id).inspect());
    throw new BerthError('E_WORKSPACE_UNAVAILABLE', `The Compose project has no container of \`${service}\`.`);
  }

  async hasContainers(): Promise<boolean> {
    return (await this.ownContainers()).length > 0;
  }

  /** Compose creates a service's next container before it stops the last, so a second keeper means an upgrade. */
  async isUpgrading(): Promise<boolean> {
    return (await this.containersOf('keeper')).filter(({ Labels }) => Labels[ONE_OFF] !== 'True').length > 1;
  }

  async removeWorkspaces(): Promise<void> {
    const { engine } = this;
    await Promise.all((await this.ownContainers()).map(({ Id }) => this.remove(Id, () => true)));
    const networks = await engine.ask((docker) => docker.listNetworks({ filters: this.own }));
    for (const { Id } of networks) await engine.find((docker) => docker.getNetwork(Id).remove()).catch(this.report);
  }

  /** For a keeper that has just started: nobody waits for these jobs any more. */
  async removeJobs(): Promise<void> {
    const jobs = (await this.ownContainers()).filter(({ Labels }) => LABELS.job in Labels);
    await Promise.all(jobs.map(({ Id }) => this.remove(Id, () => true)));
  }

  /** After a reboot they hold the only copy of their latest system files, which `docker system prune` would delete. */
  async removeStoppedWithRoot(mutex: Mutex): Promise<void> {
    const stopped = (await this.ownContainers()).filter(
      ({ State, Labels }) => State === 'exited' && Labels[LABELS.root],
    );
    for (const { Id, Labels } of stopped)
      await mutex.run(Labels[LABELS.workspace] ?? '', () => this.remove(Id, ({ State }) => !State.Running));
  }

  private async remove(id: string, isDue: (container: ContainerInspectInfo) => boolean): Promise<void> {
    const { engine, log } = this;
    try {
      const found = await engine.find((docker) => docker.getContainer(id).inspect());
      if (found && isDue(found)) await removeWorkspaceContainer(engine, new SystemFiles(engine, log), found);
    } catch (error) {
      this.report(error);
    }
  }

  private readonly report = (error: unknown): void =>
    this.log.error({ reason: messageOf(error) }, "A workspace's container or network was not removed");

  private get own(): { label: string[] } {
    return { label: [`${LABELS.project}=${this.name}`] };
  }

  private ownContainers(): Promise<ContainerInfo[]> {
    return this.engine.ask((docker) => docker.listContainers({ all: true, filters: this.own }));
  }

  /** A container inherits its image's labels, and Compose labels the images that it builds. */
  private async containersOf(service: string): Promise<ContainerInfo[]> {
    const label = [`com.docker.compose.project=${this.name}`, `com.docker.compose.service=${service}`, ONE_OFF];
    const found = await this.engine.ask((docker) => docker.listContainers({ all: true, filters: { label } }));
    return found.filter(({ Labels }) => !Labels[LABELS.installation]);
  }
}
