import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { SandboxSpec } from '../../kernel/workspaces/runtime.ts';
import type { StorageRef } from '../../kernel/workspaces/storage.ts';

export const WORKSPACES_FOLDER = 'workspaces';
export const RUNTIME_FOLDER = 'runtime';

/** A spec with the places of its storage on this machine. */
export interface PlacedSpec extends SandboxSpec {
  /** Folders as the server sees them, which appear at the places that `SANDBOX` names. */
  folders: { files: string; home: string; state: string };
  /** A folder that the sandbox never sees, for the runtime's own records. */
  runtimeDir: string;
}

export function workspacesFolder(dataDir: string): string {
  return join(dataDir, WORKSPACES_FOLDER);
}

export function runtimeFolder(dataDir: string, id: string): string {
  return join(workspacesFolder(dataDir), id, RUNTIME_FOLDER);
}

/** Keep the order of the keys: the record of a running local sandbox holds them as JSON text. */
export function foldersOf(dataDir: string, { id, dir }: StorageRef): PlacedSpec['folders'] {
  const folder = join(workspacesFolder(dataDir), id);
  return { files: dir ?? join(folder, 'files'), home: join(folder, 'home'), state: join(folder, 'state') };
}

export function place(dataDir: string, spec: SandboxSpec): PlacedSpec {
  return { ...spec, folders: foldersOf(dataDir, spec), runtimeDir: runtimeFolder(dataDir, spec.id) };
}

/** Creates the folders that are missing, except an operator's own. */
export async function createFolders({ folders, runtimeDir, dir }: PlacedSpec): Promise<void> {
  for (const folder of [folders.home, folders.state, runtimeDir, ...(dir ? [] : [folders.files])])
    await mkdir(folder, { recursive: true });
}
