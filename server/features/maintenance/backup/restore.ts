import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmdirSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { CommandContext } from '../../../kernel/cli/context.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { type OutputOptions, print, progress } from '../../../lib/cli/output.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { contains } from '../../../lib/paths.ts';
import type { RuntimeSettings } from '../../../runtimes/settings.ts';
import { claimStopped, openSandboxes, removeFolder, type Sandboxes, stopAll, withDatabase } from '../data-folder.ts';
import { unpack } from './archive.ts';
import { timeAsName } from './backup.ts';
import { REPLACED_FOLDER, SETTINGS_NAMES, stateEntries } from './contents.ts';
import { digestOf, type Manifest, readManifest, storedAt } from './manifest.ts';

export interface RestoreOptions extends OutputOptions {
  check?: boolean;
  force?: boolean;
}

const STAGING_FOLDER = '.restoring';

export async function restore(
  named: string,
  options: RestoreOptions,
  context: CommandContext<RuntimeSettings>,
): Promise<void> {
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
    if (stateEntries(dataDir).length > 0 && !options.force) {
      throw new OperatorError(
        `${dataDir} already holds data. --force moves it to ${join(dataDir, REPLACED_FOLDER)} and restores; or set BERTH_DATA_DIR to an empty folder.`,
      );
    }
    await verify(backup, manifest, options);
    const sandboxes = await openSandboxes(settings);
    const staging = await stage(backup, manifest, join(dataDir, STAGING_FOLDER), sandboxes, options);
    await stopAll(sandboxes, dataDir);
    const replaced = swapIn(staging, dataDir);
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

/** Unpacks beside the present data, which a failure therefore leaves as it was. */
async function stage(
  backup: string,
  { parts }: Manifest,
  staging: string,
  sandboxes: Sandboxes,
  options: OutputOptions,
): Promise<string> {
  await removeFolder(sandboxes, staging);
  try {
    for (const part of parts.filter(({ area }) => area === 'data')) {
      const path = join(staging, part.path);
      mkdirSync(part.isFolder ? path : dirname(path), { recursive: true });
      if (part.isFolder) {
        progress(options, `Unpacking ${part.path}`);
        await unpack(sandboxes, storedAt(backup, part), path);
      } else {
        copyFileSync(storedAt(backup, part), path);
        chmodSync(path, 0o600);
      }
    }
    // Containers are named after the installation, and a copy must not take over those of its original.
    const forget = "DELETE FROM facts WHERE name = 'installation'";
    withDatabase(join(staging, DATABASE_FILE), (database) => database.exec(forget));
    return staging;
  } catch (error) {
    await removeFolder(sandboxes, staging).catch(() => {});
    throw error;
  }
}

/** Returns where the earlier content went, if there was any. */
function swapIn(staging: string, dataDir: string): string | undefined {
  const present = stateEntries(dataDir);
  let replaced: string | undefined;
  if (present.length > 0) {
    mkdirSync(join(dataDir, REPLACED_FOLDER), { recursive: true });
    replaced = mkdtempSync(join(dataDir, REPLACED_FOLDER, `${timeAsName()}-`));
    for (const name of present) renameSync(join(dataDir, name), join(replaced, name));
  }
  for (const name of readdirSync(staging)) renameSync(join(staging, name), join(dataDir, name));
  rmdirSync(staging);
  return replaced;
}

/** Nothing outside the data folder is overwritten. A missing configuration file is put back, since it holds the policy. */
function restoreOutside(backup: string, { parts }: Manifest, { sourceFiles }: Settings): string[] {
  return parts.flatMap((part) => {
    const stored = storedAt(backup, part);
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
