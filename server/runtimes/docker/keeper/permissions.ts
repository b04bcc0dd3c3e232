import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { permitsImage } from '../../../kernel/settings/images.ts';
import type { SandboxSettings } from '../../../kernel/settings/workspaces.ts';
import { DEFAULT_WORKSPACE } from '../../../kernel/workspaces/definition.ts';
import type { SandboxSpec } from '../../../kernel/workspaces/runtime.ts';
import type { StorageRef } from '../../../kernel/workspaces/storage.ts';
import type { DockerSettings } from '../settings.ts';
import type { SpecRequest, StorageRequest } from './protocol.ts';

function refuse(what: string, remedy: string): never {
  throw new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `The operator's settings do not give this workspace ${what}, so the keeper refuses it. Its files are safe. The operator can ${remedy}, and restart the server.`,
  );
}

/** The folders of the operator's, by workspace id, as the server's container sees them. */
export function configuredDirs({ workspaces, BERTH_WORKSPACE_DIR }: DockerSettings): Map<string, string> {
  const dirs = new Map(Object.entries(workspaces).flatMap(([id, { dir }]) => (dir ? [[id, dir] as const] : [])));
  return BERTH_WORKSPACE_DIR ? dirs.set(DEFAULT_WORKSPACE, BERTH_WORKSPACE_DIR) : dirs;
}

export function permittedStorage({ id, hasDir }: StorageRequest, dirs: Map<string, string>): StorageRef {
  return hasDir ? { id, dir: dirs.get(id) ?? refuse('a folder', 'set its `dir`') } : { id };
}

/**
 * A named workspace gets at most what its own entry gives. Any other may follow a template or be a fork, so it gets at
 * most what some entry gives. Limits are lowered to that, and anything else is refused.
 */
export function permittedSpec(request: SpecRequest, settings: DockerSettings, dirs: Map<string, string>): SandboxSpec {
  const { workspaces, templates, workspaceDefaults } = settings;
  const named = new Map(Object.entries({ [DEFAULT_WORKSPACE]: workspaceDefaults, ...workspaces })).get(request.id);
  const entries: SandboxSettings[] = named
    ? [named]
    : [workspaceDefaults, ...Object.values(workspaces), ...Object.values(templates)];
  const { network, image, root, limits } = request;
  const storage = permittedStorage(request, dirs);
  if (root && storage.dir) refuse('root together with a folder', 'take one of the two out');
  if (root && !entries.some((entry) => entry.root ?? settings.BERTH_ROOT)) refuse('root', 'set `root: true`');
  if (network === 'full' && !entries.some((entry) => (entry.network ?? settings.BERTH_NETWORK) === 'full'))
    refuse('the network mode `full`', 'set `network: full`');
  if (image !== undefined && image !== settings.BERTH_IMAGE && !permitsImage(image, settings))
    refuse(`the image ${image}`, 'add it to `images`');
  const most = (limit: 'memory_mb' | 'cpus' | 'pids'): number => Math.max(...entries.map((each) => each.limits[limit]));
  return {
    ...storage,
    network,
    image,
    root,
    limits: {
      memoryMb: Math.min(limits.memoryMb, most('memory_mb')),
      cpus: Math.min(limits.cpus, most('cpus')),
      pids: Math.min(limits.pids, most('pids')),
    },
  };
}
