import type { ContainerCreateOptions, HostConfig, MountSettings } from 'dockerode';
import { DAEMON_EXECUTABLE, SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type { SandboxSpec } from '../../kernel/workspaces/runtime.ts';
import type { Host } from './host.ts';
import type { User } from './user.ts';

/** Running containers of earlier releases carry these, and that release's keeper reads `project`. */
export const LABELS = {
  installation: 'berth.installation',
  project: 'berth.compose-project',
  workspace: 'berth.workspace',
  /** A digest of what cannot change while the container runs. */
  shape: 'berth.shape',
  bundle: 'berth.bundle',
  root: 'berth.root',
  job: 'berth.job',
} as const;

const SOCKET_FOLDER = '/run/berth';
const SOCKET = `${SOCKET_FOLDER}/daemon.sock`;
const NODE = `${SANDBOX.bundle}/${DAEMON_EXECUTABLE}`;
export const RELAY_COMMAND = [NODE, `${SANDBOX.bundle}/relay.js`, SOCKET];

/** What `dpkg` needs to unpack for any owner, and `sudo` and a service to change user and signal that user's processes. */
const ROOT_CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'SETGID', 'SETUID'];

const MB = 1024 * 1024;
/** Chromium crashes in the engine's default of 64 MB. Only what is used counts toward the memory limit. */
const SHARED_MEMORY_BYTES = 1024 * MB;

/** What every container of Berth's has in common. */
export interface Placement {
  image: string;
  user: User;
  labels: Record<string, string>;
  mounts: MountSettings[];
  ociRuntime: string | undefined;
}

export function bind(source: string, target: string, access: 'writable' | 'read-only'): MountSettings {
  return { Type: 'bind', Source: source, Target: target, ReadOnly: access === 'read-only' };
}

export function volume(name: string, target: string, access: 'writable' | 'read-only'): MountSettings {
  const VolumeOptions = { NoCopy: true } as MountSettings['VolumeOptions'];
  return { Type: 'volume', Source: name, Target: target, ReadOnly: access === 'read-only', VolumeOptions };
}

export function confined(placement: Placement, command: string[], hostConfig: HostConfig): ContainerCreateOptions {
  return {
    Image: placement.image,
    // Given as the entry point, so that neither the image's own nor its arguments apply.
    Entrypoint: command,
    User: `${placement.user.uid}:${placement.user.gid}`,
    Labels: placement.labels,
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      Init: true,
      CapDrop: ['ALL'],
      // SELinux would deny every mount. The other way out is to relabel the operator's folders, at each start.
      SecurityOpt: ['no-new-privileges', 'label=disable'],
      Mounts: placement.mounts,
      Runtime: placement.ociRuntime,
      ...hostConfig,
    },
  };
}

export function workspaceContainer(
  placement: Placement,
  { network, limits, host, root }: Pick<SandboxSpec, 'limits' | 'root'> & { network: string; host: Host },
): ContainerCreateOptions {
  const memory = limits.memoryMb * MB;
  return {
    ...confined(placement, [NODE, `${SANDBOX.bundle}/daemon.js`, '--socket', SOCKET], {
      NetworkMode: network,
      // `sudo` is a setuid program, which `no-new-privileges` would disarm.
      ...(root && { CapAdd: ROOT_CAPABILITIES, SecurityOpt: ['label=disable'] }),
      Tmpfs: { [SOCKET_FOLDER]: 'mode=1777,size=1m' },
      ShmSize: SHARED_MEMORY_BYTES,
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
      ...(host.canLimit.memory && { Memory: memory, MemorySwap: memory }),
      // The engine refuses more CPUs than its machine has.
      ...(host.canLimit.cpus && { NanoCpus: Math.round(Math.min(limits.cpus, host.cpus) * 1e9) }),
      ...(host.canLimit.pids && { PidsLimit: limits.pids }),
    }),
    WorkingDir: '/',
    Env: [`HOME=${SANDBOX.home}`, `USER=${SANDBOX.user}`, `LOGNAME=${SANDBOX.user}`, 'SHELL=/bin/bash'],
  };
}
