import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { contains } from '../../../lib/paths.ts';
import { DATA_ENTRIES } from '../description.ts';
import { HostPaths, type Mount, type Paths } from '../host-paths.ts';

export interface Layout {
  /** Both containers see these two at the same paths. */
  dataDir: string;
  checkout: string;
  keeperMounts: Mount[];
  serverMounts: (Mount & { RW: boolean })[];
  /** The operator's folders, as the server sees them. */
  dirs: string[];
}

function refuse(message: string): never {
  throw new BerthError('E_WORKSPACE_UNAVAILABLE', message);
}

/**
 * The engine follows links in the source of a mount, so whoever can write a folder above a source can have any path of
 * the host mounted. This gives a host path only where neither the server nor a workspace can.
 */
export class GuardedPaths implements Paths {
  private readonly keeper: HostPaths;
  private readonly server: HostPaths;
  private readonly guarded: string[];

  constructor(private readonly layout: Layout) {
    const { dataDir, checkout } = layout;
    this.keeper = new HostPaths(layout.keeperMounts, [dataDir, checkout]);
    this.server = new HostPaths(layout.serverMounts, [dataDir, checkout]);
    this.guarded = DATA_ENTRIES.map((name) => join(dataDir, name));
    for (const folder of this.guarded) this.requireReadOnlyInServer(folder);
  }

  of(path: string): string {
    const { dataDir, dirs } = this.layout;
    if (dirs.includes(path)) return this.ofDir(path);
    const isGuarded = path === dataDir || this.guarded.some((folder) => contains(folder, path));
    if (isGuarded && existsSync(path) && realpathSync(path) === path) return this.keeper.of(path);
    return refuse(
      "A folder of this workspace is missing from the data folder, or is a link, which the keeper does not mount. The operator can put a real folder in the link's place.",
    );
  }

  ofWorkspaceFolder(path: string): string {
    return this.of(path);
  }

  /** Throws unless the server can only read this file of settings. */
  requireOperatorsFile(file: string): void {
    const real = existsSync(file) ? realpathSync(file) : file;
    const onHost = this.server.find(real);
    if (onHost === undefined || onHost !== this.keeper.find(real))
      refuse("The keeper does not see the server's settings. The operator can mount them in both, at the same path.");
    if (this.writable().some((place) => contains(place, onHost)))
      refuse(
        'The server can write its own settings, so the keeper does not go by them. The operator can mount them with `:ro`.',
      );
  }

  private ofDir(dir: string): string {
    const source = this.server.ofWorkspaceFolder(dir);
    if (!this.writable().some((place) => place !== source && contains(place, source))) return source;
    return refuse(
      "This workspace's folder lies inside another workspace's, or inside one that the server can write. The operator can choose another folder, or mount the outer one with `:ro`.",
    );
  }

  /** The places on the host that the server can write, by itself or through a workspace. */
  private writable(): string[] {
    const { serverMounts, dirs } = this.layout;
    return [
      ...serverMounts.filter(({ RW }) => RW).map(({ Source }) => Source),
      ...dirs.flatMap((dir) => this.server.find(dir) ?? []),
    ];
  }

  /** The server can write the data folder, but cannot rename or replace a mount point in it. */
  private requireReadOnlyInServer(folder: string): void {
    const { dataDir, serverMounts, keeperMounts } = this.layout;
    const mounts = serverMounts.filter(({ Destination }) => contains(folder, Destination));
    const isShared = ({ Destination }: Mount): boolean =>
      Destination === folder || keeperMounts.some((mount) => mount.Destination === Destination);
    const isPinned = mounts.some(({ Destination }) => Destination === folder);
    const isSameData = this.server.find(dataDir) === this.keeper.find(dataDir);
    if (isSameData && isPinned && mounts.every((mount) => !mount.RW && isShared(mount))) return;
    refuse(
      "The keeper must see the workspaces' folders where the server does, and the server must not write them. For a volume under the data folder in compose.override.yaml, the operator can give it to `keeper` too, and to `server` with `:ro`.",
    );
  }
}
