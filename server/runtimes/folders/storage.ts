import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { mkdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import {
  type CopyOptions,
  type CopyResult,
  REPLACED_FOLDER,
  type StorageImport,
  type StoragePart,
  type StorageRef,
  type WorkspaceStorage,
} from '../../kernel/workspaces/storage.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains } from '../../lib/paths.ts';
import { type PackResult, packTar, type TarTarget, unpackTar } from '../../lib/tar.ts';
import { copyCommand, readCopyResult } from './copy.ts';
import type { RunJob } from './job.ts';
import { foldersOf, RUNTIME_FOLDER, runtimeFolder, workspacesFolder } from './layout.ts';

const STAGING_FOLDER = '.restoring';

const COPIED_PARTS = ['files', 'home'] as const;

const existing = (
  folders: Record<string, string>,
  exists: (path: string) => boolean = existsSync,
): Record<string, string> => Object.fromEntries(Object.entries(folders).filter(([, folder]) => exists(folder)));

/** The slash makes a program enter the folder even where the runtime presents it as a link. */
const operands = (folders: Record<string, string>): string[] => Object.keys(folders).map((name) => `${name}/`);

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

const subfolders = (folder: string): string[] =>
  isFolder(folder) ? readdirSync(folder).filter((name) => isFolder(join(folder, name))) : [];

const partFolder = (dataDir: string, { id, dir, part }: StoragePart): string =>
  (part === 'files' ? dir : undefined) ?? join(workspacesFolder(dataDir), id, part);

/** The bytes in the folders that a job sees under these names. */
export async function measureWith(names: string[], run: (command: string[]) => ReturnType<RunJob>): Promise<number> {
  // A file that vanishes or cannot be read makes `du` fail, and it still prints the total of the rest.
  const { stdout, stderr } = await run(['du', '-skc', ...names.map((name) => `${name}/`)]);
  const kilobytes = /^(\d+)\ttotal$/m.exec(stdout)?.[1];
  if (!kilobytes) throw new Error(`du gave no total: ${stderr.slice(0, 500)}`);
  return Number(kilobytes) * 1024;
}

/** Storage as folders in the data folder: `workspaces/<id>/<part>`. Only a job ever looks inside a part. */
export class FolderStorage implements WorkspaceStorage {
  constructor(
    private readonly dataDir: string,
    private readonly runJob: RunJob,
    private readonly exists: (path: string) => boolean = existsSync,
  ) {}

  async list(): Promise<StoragePart[]> {
    const root = workspacesFolder(this.dataDir);
    return subfolders(root).flatMap((id) =>
      subfolders(join(root, id))
        .filter((part) => part !== RUNTIME_FOLDER)
        .map((part) => ({ id, part })),
    );
  }

  /** Real paths are compared, since the operator may have linked a workspace to another disk. */
  async findContaining(dir: string): Promise<StoragePart | undefined> {
    return (await this.list()).find((part) => {
      const folder = partFolder(this.dataDir, part);
      return existsSync(folder) && contains(realpathSync(folder), realpathSync(dir));
    });
  }

  async measure(workspace: StorageRef, signal?: AbortSignal): Promise<number> {
    const { files, home } = foldersOf(this.dataDir, workspace);
    const folders = existing({ files, home }, this.exists);
    if (Object.keys(folders).length === 0) return 0;
    return measureWith(Object.keys(folders), (command) => this.runJob({ folders, writable: false, command, signal }));
  }

  /** Each part is filled where no sandbox and no backup sees it, and then moved into its place. */
  async copy(from: StorageRef, { id }: StorageRef, { withoutInHome, signal }: CopyOptions = {}): Promise<CopyResult> {
    const sources = foldersOf(this.dataDir, from);
    const targets = foldersOf(this.dataDir, { id });
    if (Object.values(targets).some(existsSync)) throw new Error(`Workspace ${id} has storage already.`);
    const parts = COPIED_PARTS.filter((part) => this.exists(sources[part]));
    const staged = (part: string): string => join(this.copyFolder(id), part);
    const folders = parts.flatMap((part) => [
      [`from-${part}`, sources[part]],
      [`to-${part}`, staged(part)],
    ]);
    if (parts.length === 0) return { unreadable: [] };
    try {
      for (const part of parts) await mkdir(staged(part), { recursive: true });
      const command = copyCommand(parts, withoutInHome);
      const ran = await this.runJob({ folders: Object.fromEntries(folders), writable: true, command, signal });
      const result = readCopyResult(parts, ran);
      for (const part of parts) await rename(staged(part), targets[part]);
      await rmdir(this.copyFolder(id));
      return result;
    } catch (error) {
      // The caller's own `remove` reports a failure of this one.
      await this.remove(id).catch(() => {});
      throw error;
    }
  }

  export(part: StoragePart, output: Writable, signal: AbortSignal): Promise<PackResult> {
    return packTar(this.tarTarget(part, partFolder(this.dataDir, part), false), output, signal);
  }

  async beginImport(): Promise<StorageImport> {
    const staging = join(this.dataDir, STAGING_FOLDER);
    await this.removeTree(staging);
    return {
      add: async ({ id, part }, archive) => {
        const folder = partFolder(staging, { id, part });
        mkdirSync(folder, { recursive: true });
        await unpackTar(this.tarTarget({ id, part }, folder, true), archive);
      },
      commit: async (keepAs) => {
        const present = workspacesFolder(this.dataDir);
        const kept = workspacesFolder(join(this.dataDir, REPLACED_FOLDER, keepAs));
        if (lstatSync(present, { throwIfNoEntry: false })) {
          mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
          renameSync(present, kept);
        }
        if (!existsSync(staging)) return;
        renameSync(workspacesFolder(staging), present);
        rmdirSync(staging);
      },
      discard: () => this.removeTree(staging),
    };
  }

  async remove(id: string): Promise<void> {
    await this.removeFolders(existing({ ...foldersOf(this.dataDir, { id }), copy: this.copyFolder(id) }));
    await rm(join(workspacesFolder(this.dataDir), id), { recursive: true, force: true });
  }

  async removeAll(): Promise<void> {
    const replaced = join(this.dataDir, REPLACED_FOLDER);
    // Links are not followed, since what they lead to is not in the data folder.
    const kept = lstatSync(replaced, { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(replaced, { withFileTypes: true }).filter((entry) => entry.isDirectory())
      : [];
    for (const { name } of kept) await this.removeTree(workspacesFolder(join(replaced, name)));
    await this.removeTree(join(this.dataDir, STAGING_FOLDER));
    await this.removeTree(workspacesFolder(this.dataDir));
  }

  private copyFolder(id: string): string {
    return join(runtimeFolder(this.dataDir, id), 'copy');
  }

  private tarTarget({ id, part }: StoragePart, folder: string, writable: boolean): TarTarget {
    return {
      name: `workspaces/${id}/${part}`,
      path: 'folder',
      run: (run) => this.runJob({ ...run, folders: { folder }, writable }),
    };
  }

  /** Removes a folder that holds workspaces. Of a link to one, only the link goes. */
  private async removeTree(folder: string): Promise<void> {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) await this.removeFolders({ folder });
    else rmSync(folder, { force: true });
  }

  /** A job empties them, since agents can leave links that lead anywhere, and read-only folders such as module caches. */
  async removeFolders(folders: Record<string, string>): Promise<void> {
    if (Object.keys(folders).length === 0) return;
    const script = 'chmod -R u+rwX "$@"; find "$@" -mindepth 1 -delete';
    const command = ['sh', '-c', script, 'sh', ...operands(folders)];
    const { exitCode, stderr } = await this.runJob({ folders, writable: true, command });
    if (exitCode !== 0) throw new OperatorError(`A workspace's files could not be removed: ${stderr.slice(0, 500)}`);
    // `rmdir` fails unless the folder is empty, so the server never walks a workspace's files.
    for (const folder of Object.values(folders)) await rmdir(folder);
  }
}
