import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { copyFile, mkdtemp, open } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { errnoOf } from '../../../../sandbox-image/protocol/errors.ts';
import { auditFolder } from '../../../kernel/audit/files.ts';
import type { CommandContext } from '../../../kernel/cli/context.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { withDatabase } from '../../../kernel/store/with-database.ts';
import type { Runtime } from '../../../kernel/workspaces/runtime.ts';
import { inUnits, type OutputOptions, print, progress } from '../../../lib/cli/output.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { contains } from '../../../lib/paths.ts';
import { type PackResult, packTar } from '../../../lib/tar.ts';
import { VERSION } from '../../../lib/version.ts';
import { requireInstallation } from '../data-folder.ts';
import { type Pack, serverFolder, writeArchive } from './archive.ts';
import { listSources, type Source, sourceExists } from './contents.ts';
import { digestOf, FORMAT, MANIFEST_FILE, type Manifest, pathOfStoragePart, storedAt } from './manifest.ts';

const TRIES_WHILE_CHANGING = 3;
const PROGRESS_MS = 5000;

export function timeAsName(): string {
  return new Date().toISOString().replaceAll(':', '').replace(/\.\d+/, '');
}

export async function backup(
  named: string | undefined,
  options: OutputOptions,
  context: CommandContext,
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
    const runtime = await context.runtime();
    await refuseCopiedFolder(realpathSync(dirname(target)), settings, runtime);
    draft = await mkdtemp(`${target}.partial-`);
    const { manifest, changing } = await copyAll(settings, runtime, draft, options, interrupted.signal);
    writeFileSync(join(draft, MANIFEST_FILE), JSON.stringify(manifest, null, 2), { flush: true });
    renameSync(draft, target);
    report(options, target, manifest, changing);
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    if (interrupted.signal.aborted) throw new OperatorError('Interrupted. No backup was made.');
    if (errnoOf(error) === 'EROFS')
      throw new OperatorError(`${target} cannot be written. Under Compose, name a folder inside \`backups\`.`);
    if (!/^(E[A-Z]+|SQLITE_\w+)$/.test(errnoOf(error) ?? '')) throw error;
    throw new OperatorError(`No backup was made: ${(error as Error).message}. Check room and rights at ${target}.`);
  }
}

/** A backup may not go inside what it copies: it would include itself, and an agent could read the key in it. */
async function refuseCopiedFolder(parent: string, settings: Settings, runtime: Runtime): Promise<void> {
  const copied: (string | undefined)[] = [settings.BERTH_DATA_DIR];
  for await (const { from } of listSources(settings, runtime)) copied.push(typeof from === 'string' ? from : from.dir);
  const part = await runtime.storage.findContaining(parent);
  const holder =
    copied.find((folder) => folder && existsSync(folder) && contains(realpathSync(folder), parent)) ??
    (part && pathOfStoragePart(part));
  if (holder) throw new OperatorError(`A backup cannot go inside ${holder}, which it copies. Name another folder.`);
}

async function copyAll(
  settings: Settings,
  runtime: Runtime,
  draft: string,
  options: OutputOptions,
  signal: AbortSignal,
): Promise<{ manifest: Manifest; changing: string[] }> {
  const createdAt = new Date().toISOString();
  const parts: Manifest['parts'] = [];
  const missed: string[] = [];
  const changing: string[] = [];

  async function packUntilStable({ from, path }: Source, archive: string): Promise<void> {
    const pack: Pack = (output) =>
      typeof from === 'string'
        ? packTar(serverFolder(from), output, signal)
        : runtime.storage.export(from, output, signal);
    const size = (): string => inUnits(statSync(archive, { throwIfNoEntry: false })?.size ?? 0);
    const ticks = setInterval(() => progress(options, `  ${size()} so far`), PROGRESS_MS);
    // A change to the audit log needs no second try, since it is only appended to.
    const isStable = ({ changed }: PackResult): boolean => !changed || from === auditFolder(settings.BERTH_DATA_DIR);
    try {
      let packed = await writeArchive(archive, pack);
      for (let tries = 1; !isStable(packed) && tries < TRIES_WHILE_CHANGING; tries++)
        packed = await writeArchive(archive, pack);
      if (!isStable(packed)) changing.push(path);
      missed.push(...packed.unreadable.map((file) => join(path, file)));
    } finally {
      clearInterval(ticks);
    }
  }

  for await (const source of listSources(settings, runtime)) {
    signal.throwIfAborted();
    const { from, ...part } = source;
    const stored = storedAt(draft, part);
    mkdirSync(dirname(stored), { recursive: true });
    if (part.area !== 'settings') progress(options, `Copying ${part.path}`);
    try {
      await (typeof from === 'string' && !part.isFolder ? copyWhole(from, stored) : packUntilStable(source, stored));
      parts.push({ ...part, ...(await digestOf(stored)) });
    } catch (error) {
      // A workspace may be purged while the backup runs.
      if (await sourceExists(source, runtime)) throw error;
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
