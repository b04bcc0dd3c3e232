import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type {
  CopyOptions,
  CopyResult,
  StorageImport,
  StoragePart,
  StorageRef,
  WorkspaceStorage,
} from '../../kernel/workspaces/storage.ts';
import { contains } from '../../lib/paths.ts';
import { type PackResult, packTar, type TarTarget, unpackTar } from '../../lib/tar.ts';
import { copyCommand, readCopyResult } from '../folders/copy.ts';
import { foldersOf, workspacesFolder } from '../folders/layout.ts';
import { FolderStorage, measureWith } from '../folders/storage.ts';
import type { RunDockerJob } from './jobs.ts';
import { beginImport, removeEverything } from './replacing.ts';
import { UNPRIVILEGED } from './user.ts';
import { VOLUME_PARTS, type VolumeNames, type Volumes } from './volumes.ts';

const OWNER = `${UNPRIVILEGED.uid}:${UNPRIVILEGED.gid}`;

export interface StorageDependencies {
  dataDir: string;
  volumes: Volumes;
  runJob: RunDockerJob;
  /** Brings the `system` part up to date with the workspace's container, if it has one. */
  saveSystem(id: string): Promise<void>;
  /** Under Compose `workspaces` is a mount point, which is never moved, and the server can write all that is beside it. */
  isGuarded: boolean;
}

/**
 * Folders in the data folder, or the engine's volumes for a workspace that has ever had root. On those, files of any
 * owner and setuid programs are out of the reach of the host's users.
 */
export class DockerStorage implements WorkspaceStorage {
  private readonly folders: FolderStorage;

  constructor(private readonly deps: StorageDependencies) {
    // The keeper cannot see an operator's `dir`. The engine refuses one that is missing.
    const exists = (path: string): boolean => !contains(deps.dataDir, path) || existsSync(path);
    this.folders = new FolderStorage(deps.dataDir, deps.runJob, exists);
  }

  ids(): string[] {
    const root = workspacesFolder(this.deps.dataDir);
    return existsSync(root) ? readdirSync(root).filter((id) => !id.startsWith('.')) : [];
  }

  async list(): Promise<StoragePart[]> {
    const inFolders = await this.folders.list();
    return this.ids().flatMap((id) =>
      this.deps.volumes.of(id) ? VOLUME_PARTS.map((part) => ({ id, part })) : inFolders.filter((of) => of.id === id),
    );
  }

  findContaining(dir: string): Promise<StoragePart | undefined> {
    return this.folders.findContaining(dir);
  }

  async measure(workspace: StorageRef, signal?: AbortSignal): Promise<number> {
    const own = this.deps.volumes.of(workspace.id);
    if (!own) return this.folders.measure(workspace, signal);
    const { dir } = workspace;
    const places = {
      folders: { ...(dir && { files: dir }) },
      volumes: { home: own.home, system: own.system, ...(!dir && { files: own.files }) },
    };
    return measureWith(['files', 'home', 'system'], (command) =>
      this.deps.runJob({ ...places, writable: false, command, signal }),
    );
  }

  async copy(from: StorageRef, to: StorageRef, options: CopyOptions = {}): Promise<CopyResult> {
    const { volumes, runJob } = this.deps;
    if (volumes.of(to.id)) throw new Error(`Workspace ${to.id} has storage already.`);
    const source = volumes.of(from.id);
    if (!source) return this.folders.copy(from, to, options);
    if (Object.values(foldersOf(this.deps.dataDir, { id: to.id })).some(existsSync))
      throw new Error(`Workspace ${to.id} has storage already.`);
    await this.deps.saveSystem(from.id);
    const parts = ['system', 'files', 'home'] as const;
    const fill = async (target: VolumeNames): Promise<CopyResult> => {
      const mounted = Object.fromEntries(
        parts.flatMap((part) => [
          [`from-${part}`, source[part]],
          [`to-${part}`, target[part]],
        ]),
      );
      if (from.dir) delete mounted['from-files'];
      const script = `chown ${OWNER} state && exec "$@"`;
      const ran = await runJob({
        folders: from.dir ? { 'from-files': from.dir } : {},
        volumes: { ...mounted, state: target.state },
        writable: true,
        command: ['sh', '-c', script, 'sh', ...copyCommand([...parts], options.withoutInHome)],
        signal: options.signal,
      });
      return readCopyResult([...parts], ran);
    };
    return volumes.create(to.id, fill).catch(async (error) => {
      await this.remove(to.id).catch(() => {});
      throw error;
    });
  }

  async export(part: StoragePart, output: Writable, signal: AbortSignal): Promise<PackResult> {
    if (!this.deps.volumes.of(part.id) || (part.dir && part.part === 'files'))
      return this.folders.export(part, output, signal);
    if (part.part === 'system') await this.deps.saveSystem(part.id);
    return packTar(this.tarTarget(part, false), output, signal);
  }

  /** Gives a stopped workspace volumes, with all that its folders hold. */
  async moveToVolumes(id: string): Promise<VolumeNames> {
    const { dataDir, volumes, runJob } = this.deps;
    const folderOf = (part: string): string => join(workspacesFolder(dataDir), id, part);
    const parts = VOLUME_PARTS.filter((part) => existsSync(folderOf(part)));
    const names = await volumes.create(id, async (target) => {
      const script = `"$@" && chown -R -h ${OWNER} to-files to-home to-state`;
      const ran = await runJob({
        folders: Object.fromEntries(parts.map((part) => [`from-${part}`, folderOf(part)])),
        volumes: Object.fromEntries(VOLUME_PARTS.map((part) => [`to-${part}`, target[part]])),
        writable: true,
        command: ['sh', '-c', script, 'sh', ...(parts.length > 0 ? copyCommand(parts) : ['true'])],
      });
      readCopyResult(parts, ran);
      return target;
    });
    await this.folders.removeFolders(Object.fromEntries(parts.map((part) => [part, folderOf(part)])));
    return names;
  }

  /** Fills a part that is on a volume. */
  unpack(part: StoragePart, archive: Readable): Promise<void> {
    return unpackTar(this.tarTarget(part, true), archive);
  }

  beginImport(): Promise<StorageImport> {
    return beginImport(this.deps, (dataDir) => this.at(dataDir));
  }

  async remove(id: string): Promise<void> {
    await this.deps.volumes.remove(id);
    await this.folders.remove(id);
  }

  removeAll(): Promise<void> {
    return removeEverything(this.deps);
  }

  private at(dataDir: string): DockerStorage {
    return new DockerStorage({ ...this.deps, dataDir, volumes: this.deps.volumes.in(dataDir) });
  }

  private tarTarget({ id, part }: StoragePart, writable: boolean): TarTarget {
    const volume = Object.entries(this.deps.volumes.of(id) ?? {}).find(([name]) => name === part)?.[1];
    if (!volume) throw new Error(`Workspace ${id} has no volume for ${part}.`);
    return {
      name: `workspaces/${id}/${part}`,
      path: 'folder',
      keepsOwners: true,
      run: (run) => this.deps.runJob({ ...run, folders: {}, volumes: { folder: volume }, writable }),
    };
  }
}
