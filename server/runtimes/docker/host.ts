import { readFile } from 'node:fs/promises';
import type { ContainerInspectInfo } from 'dockerode';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Engine } from './engine.ts';
import { HostPaths, type Paths } from './host-paths.ts';

/** What Berth needs to know of the machine that the engine runs on. */
export interface Host {
  paths: Paths;
  /** Root in a container is then the operator's own account. */
  rootless: boolean;
  cpus: number;
  /** A rootless engine often cannot enforce some of these. */
  canLimit: { memory: boolean; cpus: boolean; pids: boolean };
  /** The Compose project that the server is part of. */
  project: string | undefined;
}

export async function inspectHost(engine: Engine, dataDir: string): Promise<Host> {
  const [info, own] = await Promise.all([engine.ask((docker) => docker.info()), ownContainer(engine)]);
  const features: string[] = info.SecurityOptions ?? [];
  if (info.DockerRootDir?.includes('/snap/docker/') && features.some((each) => each.startsWith('name=apparmor'))) {
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      'Docker from a snap refuses the options that confine a workspace. The operator can replace it with Docker Engine: https://docs.docker.com/engine/install/',
    );
  }
  return {
    paths: new HostPaths(own?.Mounts, [dataDir, process.cwd()]),
    rootless: features.includes('name=rootless'),
    cpus: info.NCPU,
    canLimit: { memory: info.MemoryLimit, cpus: info.CpuCfsQuota, pids: info.PidsLimit },
    project: own?.Config.Labels?.['com.docker.compose.project'],
  };
}

/** Docker and Podman both mount `/etc/hostname` from a folder that is named after the container. */
async function ownContainer(engine: Engine): Promise<ContainerInspectInfo | undefined> {
  const mounts = await readFile('/proc/self/mountinfo', 'utf8').catch(() => '');
  const id = /\/([0-9a-f]{64})\/\S*hostname \/etc\/hostname /.exec(mounts)?.[1];
  return id === undefined ? undefined : engine.find((docker) => docker.getContainer(id).inspect());
}
