import { randomBytes } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { CommandContext } from '../../../kernel/cli/context.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { withDatabase } from '../../../kernel/store/with-database.ts';
import type { Runtime } from '../../../kernel/workspaces/runtime.ts';
import { REPLACED_FOLDER, type StorageImport } from '../../../kernel/workspaces/storage.ts';
import { type OutputOptions, print, progress } from '../../../lib/cli/output.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { contains } from '../../../lib/paths.ts';
import { unpackTar } from '../../../lib/tar.ts';
import { claimStopped, stopAll } from '../data-folder.ts';
import { readArchive, serverFolder } from './archive.ts';
import { timeAsName } from './backup.ts';
import { SETTINGS_NAMES, stateEntries } from './contents.ts';
import { digestOf, type Manifest, type Part, readManifest, storagePartAt, storedAt } from './manifest.ts';

export interface RestoreOptions extends OutputOptions {
  check?: boolean;
  force?: boolean;
}

const STAGING_FOLDER = '.restoring-state';

/** A backup, unpacked beside the present data. */
interface Staged {
  /** Holds the server's own files. */
  folder: string;
  workspaces: StorageImport;
}

export async function restore(named: string, options: RestoreOptions, context: CommandContext): Promise<void> {
  const backup = resolve(named);
  const manifest = readManifest(backup);
  const { createdAt } = manifest;
  if (options.check) {
    await verify(backup, manifest, options);
    return print(options, { intact: true, createdAt }, `The backup of ${createdAt} is intact.`);
  }
  if (manifest.schema > context.schemaVersion)
    throw new OperatorError(`This backup is from a newer Berth, ${manifest.version}. Upgrade, then restore it.`);
  const settings = context.settings();
  const dataDir = settings.BERTH_DATA_DIR;
  if (contains(dataDir, backup)) throw new OperatorError(`Move the backup out of the data folder, ${dataDir}, first.`);
  const claim = claimStopped(settings, 'restore <folder>');
  try {
    const runtime = await context.runtime();
    const hasData = stateEntries(dataDir, runtime).length > 0 || (await runtime.storage.list()).length > 0;
    if (hasData && !options.force) {
      throw new OperatorError(
        `${dataDir} already holds data. --force moves it to ${join(dataDir, REPLACED_FOLDER)} and restores; or set BERTH_DATA_DIR to an empty folder.`,
      );
    }
    await verify(backup, manifest, options);
    requireConfigRestorable(backup, manifest, settings);
    const staged = await stage(backup, manifest, join(dataDir, STAGING_FOLDER), runtime, options);
    await stopAll(runtime);
    const replaced = await swapIn(staged, dataDir, runtime);
    const notes = [
      ...(replaced ? [`What the data folder held is in ${replaced}. Delete it when you are sure.`] : []),
      ...restoreOutside(backup, manifest, settings),
      'Tokens are as they were then: revoke again any that you revoked since.',
    ];
    const summary = `Restored the backup of ${createdAt} to ${dataDir}.`;
    print(options, { dataDir, createdAt, replaced, notes }, [summary, ...notes].join('\n'));
  } finally {
    claim.release();
  }
}

async function verify(backup: string, { parts }: Manifest, options: OutputOptions): Promise<void> {
  progress(options, 'Verifying the backup');
  for (const part of parts) {
    const file = storedAt(backup, part);
    const found = await digestOf(file).catch(() => undefined);
    if (found?.sha256 === part.sha256) continue;
    throw new OperatorError(
      `${file} ${found ? 'is damaged' : 'is missing or unreadable'}, so nothing was restored. Copy the backup again, or use another.`,
    );
  }
}

/** Unpacks beside the present data, so that a failure leaves that as it was. */
async function stage(
  backup: string,
  { parts }: Manifest,
  folder: string,
  runtime: Runtime,
  options: OutputOptions,
): Promise<Staged> {
  rmSync(folder, { recursive: true, force: true });
  const staged = { folder, workspaces: await runtime.storage.beginImport() };
  try {
    for (const part of parts.filter((each) => each.area === 'data' && !isStrayFile(each))) {
      if (part.isFolder) progress(options, `Unpacking ${part.path}`);
      await stagePart(storedAt(backup, part), part, staged);
    }
    // The copy gets a new installation id, so that it cannot take over the sandboxes of its original.
    const forget = "DELETE FROM facts WHERE name = 'installation'";
    withDatabase(join(folder, DATABASE_FILE), (database) => database.exec(forget));
    return staged;
  } catch (error) {
    await staged.workspaces.discard().catch(() => {});
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

/** An older backup can hold a file that lay beside a workspace's parts, such as `.DS_Store`. Storage has no place for it. */
function isStrayFile({ path, isFolder }: Part): boolean {
  return !isFolder && storagePartAt(path) !== undefined;
}

async function stagePart(stored: string, part: Part, { folder, workspaces }: Staged): Promise<void> {
  const storagePart = storagePartAt(part.path);
  if (storagePart) return readArchive(stored, (archive) => workspaces.add(storagePart, archive));
  const path = join(folder, part.path);
  mkdirSync(part.isFolder ? path : dirname(path), { recursive: true });
  if (part.isFolder) return readArchive(stored, (archive) => unpackTar(serverFolder(path), archive));
  copyFileSync(stored, path);
  chmodSync(path, 0o600);
}

/**
 * Returns where the earlier content went, if there was any. The old database leaves first and the new one arrives
 * last, so that a crash in between never pairs a database with the other's workspaces.
 */
async function swapIn({ folder, workspaces }: Staged, dataDir: string, runtime: Runtime): Promise<string | undefined> {
  const keepAs = `${timeAsName()}-${randomBytes(3).toString('hex')}`;
  const replaced = join(dataDir, REPLACED_FOLDER, keepAs);
  const present = stateEntries(dataDir, runtime);
  if (present.length > 0) mkdirSync(replaced, { recursive: true, mode: 0o700 });
  moveEntries(present, dataDir, replaced);
  await workspaces.commit(keepAs);
  moveEntries(readdirSync(folder), folder, dataDir);
  rmdirSync(folder);
  return existsSync(replaced) ? replaced : undefined;
}

function moveEntries(names: string[], from: string, to: string): void {
  for (const name of names) renameSync(join(from, name), join(to, name));
}

/** Under Compose the server cannot write its settings. Restored without them, it would start with no policy. */
function requireConfigRestorable(backup: string, { parts }: Manifest, { sourceFiles }: Settings): void {
  const part = parts.find(({ area, path }) => area === 'settings' && path === SETTINGS_NAMES.config);
  if (!part || existsSync(sourceFiles.config)) return;
  try {
    mkdirSync(dirname(sourceFiles.config), { recursive: true });
    accessSync(dirname(sourceFiles.config), constants.W_OK);
  } catch {
    const paths = [storedAt(backup, part), sourceFiles.config].map((path) => relative('.', path));
    throw new OperatorError(
      `The configuration file is missing and cannot be written from here, so nothing was restored. Run \`cp ${paths.join(' ')}\`, then restore again.`,
    );
  }
}

/** Nothing outside the data folder is overwritten. A missing configuration file is put back, since it holds the policy. */
function restoreOutside(backup: string, { parts }: Manifest, { sourceFiles }: Settings): string[] {
  return parts.flatMap((part) => {
    const stored = storedAt(backup, part);
    if (isStrayFile(part)) return `${part.path} is no part of a workspace, and is left out. Its copy is ${stored}.`;
    if (part.area === 'data') return [];
    if (part.area === 'folders')
      return `Workspace "${part.path.split('/')[1]}" was a folder of yours, which is left alone. Its copy is ${stored}.`;
    if (part.path === SETTINGS_NAMES.env) return `.env is left alone. The one of that time is ${stored}.`;
    if (existsSync(sourceFiles.config))
      return `${sourceFiles.config} is left alone. The one of that time is ${stored}.`;
    mkdirSync(dirname(sourceFiles.config), { recursive: true });
    copyFileSync(stored, sourceFiles.config);
    return `${sourceFiles.config} was missing, and is put back.`;
  });
}
