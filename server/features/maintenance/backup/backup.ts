import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { copyFile, mkdtemp, open } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { errnoOf } from '../../../../sandbox-image/protocol/errors.ts';
import { auditFolder } from '../../../kernel/audit/files.ts';
import type { CommandContext } from '../../../kernel/cli/context.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { inUnits, type OutputOptions, print, progress } from '../../../lib/cli/output.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { contains } from '../../../lib/paths.ts';
import { VERSION } from '../../../lib/version.ts';
import type { RuntimeSettings } from '../../../runtimes/settings.ts';
import { openSandboxes, requireInstallation, withDatabase } from '../data-folder.ts';
import { type Packed, pack } from './archive.ts';
import { listSources, type Source } from './contents.ts';
import { digestOf, FORMAT, MANIFEST_FILE, type Manifest, storedAt } from './manifest.ts';

const TRIES_WHILE_CHANGING = 3;
const PROGRESS_MS = 5000;

export function timeAsName(): string {
  return new Date().toISOString().replaceAll(':', '').replace(/\.\d+/, '');
}

export async function backup(
  named: string | undefined,
  options: OutputOptions,
  context: CommandContext<RuntimeSettings>,
): Promise<void> {
  const settings = context.settings();
  requireInstallation(settings);
  const target = resolve(named ?? join('backups', timeAsName()));
  if (existsSync(target)) throw new OperatorError(`${target} exists. Name a new folder, such as ${target}/today.`);
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  let draft: string | undefined;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    refuseExposedPlace(realpathSync(dirname(target)), settings);
    draft = await mkdtemp(`${target}.partial-`);
    const { manifest, changing } = await copyAll(settings, draft, options, interrupted.signal);
    writeFileSync(join(draft, MANIFEST_FILE), JSON.stringify(manifest, null, 2), { flush: true });
    renameSync(draft, target);
    report(options, target, manifest, changing);
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    if (interrupted.signal.aborted) throw new OperatorError('Interrupted. No backup was made.');
    if (!/^(E[A-Z]+|SQLITE_\w+)$/.test(errnoOf(error) ?? '')) throw error;
    throw new OperatorError(`No backup was made: ${(error as Error).message}. Check room and rights at ${target}.`);
  }
}

function refuseExposedPlace(place: string, settings: RuntimeSettings): void {
  const copied = [settings.BERTH_DATA_DIR, ...[...listSources(settings)].map(({ from }) => from)];
  const holder = copied.find((folder) => existsSync(folder) && contains(realpathSync(folder), place));
  if (holder) throw new OperatorError(`A backup cannot go inside ${holder}, which it copies. Name another folder.`);
}

async function copyAll(
  settings: RuntimeSettings,
  draft: string,
  options: OutputOptions,
  signal: AbortSignal,
): Promise<{ manifest: Manifest; changing: string[] }> {
  const sandboxes = await openSandboxes(settings);
  const createdAt = new Date().toISOString();
  const parts: Manifest['parts'] = [];
  const missed: string[] = [];
  const changing: string[] = [];

  async function packSettled({ from, path }: Source, archive: string): Promise<void> {
    const size = (): string => inUnits(statSync(archive, { throwIfNoEntry: false })?.size ?? 0);
    const ticks = setInterval(() => progress(options, `  ${size()} so far`), PROGRESS_MS);
    // The audit log only grows, so any beginning of it is whole.
    const isSettled = ({ changed }: Packed): boolean => !changed || from === auditFolder(settings.BERTH_DATA_DIR);
    try {
      let packed = await pack(sandboxes, from, archive, signal);
      for (let tries = 1; !isSettled(packed) && tries < TRIES_WHILE_CHANGING; tries++)
        packed = await pack(sandboxes, from, archive, signal);
      if (!isSettled(packed)) changing.push(path);
      missed.push(...packed.unreadable.map((file) => join(path, file)));
    } finally {
      clearInterval(ticks);
    }
  }

  for (const source of listSources(settings)) {
    signal.throwIfAborted();
    const { from, ...part } = source;
    const stored = storedAt(draft, part);
    mkdirSync(dirname(stored), { recursive: true });
    if (part.area !== 'settings') progress(options, `Copying ${part.path}`);
    try {
      await (part.isFolder ? packSettled(source, stored) : copyWhole(from, stored));
      parts.push({ ...part, ...(await digestOf(stored)) });
    } catch (error) {
      // A workspace may be purged while the backup runs.
      if (existsSync(from)) throw error;
      rmSync(stored, { force: true });
    }
  }
  const database = join(settings.BERTH_DATA_DIR, DATABASE_FILE);
  const schema = withDatabase(database, (opened) => opened.pragma('user_version', { simple: true }) as number);
  return { manifest: { format: FORMAT, version: VERSION, createdAt, schema, parts, missed }, changing };
}

/** A database is read in one transaction, which a running server neither disturbs nor waits for. */
async function copyWhole(from: string, copy: string): Promise<void> {
  if (from.endsWith('.db')) withDatabase(from, (database) => database.prepare('VACUUM INTO ?').run(copy));
  else await copyFile(from, copy);
  const file = await open(copy);
  await file.sync().finally(() => file.close());
}

function report(options: OutputOptions, folder: string, { parts, missed }: Manifest, changing: string[]): void {
  const bytes = parts.reduce((sum, part) => sum + part.bytes, 0);
  const lines = [
    `Backed up to ${folder} (${inUnits(bytes)}). It holds the key to your secrets: keep it private.`,
    ...changing.map((path) => `${path} kept changing, so its files are not all from one moment.`),
    ...missed.map((path) => `NOT COPIED, since its mode forbids reading: ${path}`),
  ];
  print(options, { folder, bytes, changing, missed }, lines.join('\n'));
  if (missed.length > 0) process.exitCode = 1;
}
