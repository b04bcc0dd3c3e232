import { posix } from 'node:path';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { contains } from '../../lib/paths.ts';

export interface Mount {
  Source: string;
  Destination: string;
}

export type Paths = Pick<HostPaths, 'of' | 'ofWorkspaceFolder'>;

/** Turns the server's paths into the engine's, which differ when the server is itself in a container. */
export class HostPaths {
  private readonly deepestFirst: Mount[] | undefined;

  /** `mounts` are those of the server's container, if it has one. No workspace may hold one of `privateFolders`. */
  constructor(
    mounts: Mount[] | undefined,
    private readonly privateFolders: string[],
  ) {
    this.deepestFirst = mounts?.toSorted((a, b) => b.Destination.length - a.Destination.length);
  }

  of(path: string): string {
    const found = this.find(path);
    if (found !== undefined) return found;
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      "A folder of this workspace is not mounted in Berth's own container. The operator can add it to the server's volumes in compose.override.yaml.",
    );
  }

  /** Refuses a folder that holds a private one. Host paths are compared, since mounts can hide that they are nested. */
  ofWorkspaceFolder(path: string): string {
    const folder = this.of(path);
    const secrets = this.deepestFirst ? this.privateFolders.map((secret) => this.find(secret)) : [];
    if (!secrets.some((secret) => secret !== undefined && contains(folder, secret))) return folder;
    throw new BerthError(
      'E_WORKSPACE_UNAVAILABLE',
      "This workspace's folder contains Berth's own data or settings. The operator must choose a folder that does not.",
    );
  }

  find(path: string): string | undefined {
    if (!this.deepestFirst) return path;
    const mount = this.deepestFirst.find(({ Destination }) => contains(Destination, path));
    return mount && posix.join(mount.Source, posix.relative(mount.Destination, path));
  }
}
