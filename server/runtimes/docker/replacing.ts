import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Readable } from 'node:stream';
import { REPLACED_FOLDER, type StorageImport, type StoragePart } from '../../kernel/workspaces/storage.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { unpackTar } from '../../lib/tar.ts';
import { workspacesFolder } from '../folders/layout.ts';
import { FolderStorage } from '../folders/storage.ts';
import type { RunDockerJob } from './jobs.ts';
import { VOLUME_PARTS, type Volumes } from './volumes.ts';

interface Dependencies {
  dataDir: string;
  volumes: Volumes;
  runJob: RunDockerJob;
  isGuarded: boolean;
}

/** The storage that an import fills. */
interface Staged {
  moveToVolumes(id: string): Promise<unknown>;
  unpack(part: StoragePart, archive: Readable): Promise<void>;
}

const STAGING_FOLDER = '.restoring';

const subfolders = (folder: string): string[] =>
  existsSync(folder)
    ? readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []))
    : [];

/** Where the runtime may make folders to mount. Under Compose, the server cannot write there. */
export function scratchFolder({ dataDir, isGuarded }: Pick<Dependencies, 'dataDir' | 'isGuarded'>): string {
  return isGuarded ? workspacesFolder(dataDir) : dataDir;
}

export async function beginImport(deps: Dependencies, storageAt: (dataDir: string) => Staged): Promise<StorageImport> {
  const staging = join(scratchFolder(deps), STAGING_FOLDER);
  const staged = storageAt(staging);
  const volumes = deps.volumes.in(staging);
  async function discard(): Promise<void> {
    if (!existsSync(staging)) return;
    await removeVolumesIn(staging, deps);
    await new FolderStorage(staging, deps.runJob).removeFolders({ staging });
  }
  await discard();
  return {
    discard,
    async add({ id, part }, archive): Promise<void> {
      if (part === 'system' && !volumes.of(id)) await staged.moveToVolumes(id);
      if (volumes.of(id) && VOLUME_PARTS.some((each) => each === part)) return staged.unpack({ id, part }, archive);
      const folder = join(workspacesFolder(staging), id, part);
      mkdirSync(folder, { recursive: true });
      const run: Parameters<typeof unpackTar>[0]['run'] = (job) =>
        deps.runJob({ ...job, folders: { folder }, writable: true });
      await unpackTar({ name: `workspaces/${id}/${part}`, path: 'folder', run }, archive);
    },
    async commit(keepAs): Promise<void> {
      const present = workspacesFolder(deps.dataDir);
      const kept = workspacesFolder(join(deps.dataDir, REPLACED_FOLDER, keepAs));
      if (deps.isGuarded) setEntriesAside(present, kept);
      else if (existsSync(present)) {
        mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
        renameSync(present, kept);
      }
      mkdirSync(present, { recursive: true });
      for (const id of subfolders(workspacesFolder(staging)))
        renameSync(join(workspacesFolder(staging), id), join(present, id));
      rmSync(staging, { recursive: true, force: true });
    },
  };
}

/** The server can put a link in the place of `kept`, so the entries move into the folder that was opened and checked. */
function setEntriesAside(present: string, kept: string): void {
  const names = readdirSync(present).filter((name) => name !== STAGING_FOLDER);
  if (names.length === 0) return;
  const refusal = new OperatorError(`A link leads to ${kept}. Remove it, and try again.`);
  for (const folder of [dirname(dirname(kept)), dirname(kept), kept]) {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) throw refusal;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }
  const descriptor = openSync(kept, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const opened = `/proc/self/fd/${descriptor}`;
    if (readlinkSync(opened) !== kept) throw refusal;
    for (const name of names) renameSync(join(present, name), join(opened, name));
  } finally {
    closeSync(descriptor);
  }
}

export async function removeEverything(deps: Dependencies): Promise<void> {
  const { dataDir, runJob } = deps;
  const replaced = subfolders(dataDir).includes(REPLACED_FOLDER) ? subfolders(join(dataDir, REPLACED_FOLDER)) : [];
  const kept = replaced.map((name) => join(dataDir, REPLACED_FOLDER, name));
  for (const root of [...kept, join(scratchFolder(deps), STAGING_FOLDER), dataDir]) await removeVolumesIn(root, deps);
  if (!deps.isGuarded) return new FolderStorage(dataDir, runJob).removeAll();
  // The whole data folder is mounted, since the server could replace any folder in `replaced` with a link.
  const trees = [...kept, dataDir].map((root) => join('data', relative(dataDir, workspacesFolder(root))));
  const script = `for tree; do
  [ -d "$tree" ] && [ ! -L "$tree" ] || continue
  chmod -R u+rwX "$tree"; find "$tree" -mindepth 1 -delete || exit
done`;
  const command = ['sh', '-c', script, 'sh', ...trees];
  const { exitCode, stderr } = await runJob({ folders: { data: dataDir }, writable: true, command });
  if (exitCode !== 0) throw new OperatorError(`A workspace's files could not be removed: ${stderr.slice(0, 500)}`);
}

async function removeVolumesIn(root: string, { volumes }: Dependencies): Promise<void> {
  for (const id of subfolders(workspacesFolder(root))) await volumes.in(root).removeOnlyVolumes(id);
}
