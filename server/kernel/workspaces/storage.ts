import type { Readable, Writable } from 'node:stream';
import type { PackResult } from '../../lib/tar.ts';

/** The folder in the data folder where `restore --force` keeps what it replaced, in one subfolder for each restore. */
export const REPLACED_FOLDER = 'replaced';

/** Names a workspace's storage. */
export interface StorageRef {
  /** Stable for the workspace's life, and safe in a file or container name. */
  id: string;
  /** A folder of the operator's, from the configuration, that takes the place of the `files` part. */
  dir?: string;
}

export interface StoragePart extends StorageRef {
  /** Every workspace has `files`, `home` and `state`. */
  part: string;
}

export interface CopyOptions {
  /** Files and folders that the copy does not get, relative to the home folder. */
  withoutInHome?: string[];
  signal?: AbortSignal;
}

export interface CopyResult {
  /** What was left out because it could not be read, each as `<part>/<path>`. */
  unreadable: string[];
}

/** The files of all workspaces, by id. `Runtime.start` creates a workspace's storage, and it outlives the sandbox. */
export interface WorkspaceStorage {
  /** Every part that is stored, whether or not its workspace is still known. An operator's `dir` is not among them. */
  list(): Promise<StoragePart[]>;
  /** The stored part that a folder of the operator's lies in, if any. Agents can read such a folder. */
  findContaining(dir: string): Promise<StoragePart | undefined>;
  /** The bytes that `files` and `home` take. The trash and process logs, in `state`, have limits of their own. */
  measure(workspace: StorageRef, signal?: AbortSignal): Promise<number>;
  /**
   * Gives `to`, which has no storage and does not run, a copy of every part of `from` but `state`. `from` may be running.
   * The two share no later write, so it uses reflinks or a plain copy, and never hard links. If it fails or is cancelled,
   * `to` has no storage. After a crash, `remove` clears whatever is left.
   */
  copy(from: StorageRef, to: StorageRef, options?: CopyOptions): Promise<CopyResult>;
  /** Writes a part to `output` as a tar archive, and ends `output`. The workspace may be running. */
  export(part: StoragePart, output: Writable, signal: AbortSignal): Promise<PackResult>;
  /** Begins to replace all storage. It discards an earlier import that was cut short. */
  beginImport(): Promise<StorageImport>;
  /**
   * Gives up a sandbox and its storage without hearing from their machine, so that the next start is an empty one
   * elsewhere. What is set aside is kept until `remove`. Absent where all storage is on the server's machine.
   */
  setAside?(id: string): Promise<void>;
  /** Removes the storage of a stopped workspace, but never an operator's `dir`. Safe to repeat. */
  remove(id: string): Promise<void>;
  /** Removes every workspace's storage, and what imports have set aside. No sandbox may be running. */
  removeAll(): Promise<void>;
}

/** New storage that is filled beside the present one, which stays untouched until `commit`. */
export interface StorageImport {
  /** Fills a part from a tar archive. */
  add(part: Omit<StoragePart, 'dir'>, archive: Readable): Promise<void>;
  /** Puts the new storage in use, and keeps the present one under the name `keepAs`. No sandbox may be running. */
  commit(keepAs: string): Promise<void>;
  discard(): Promise<void>;
}
