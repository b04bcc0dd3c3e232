import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { CONTROL_SOCKET_FILE } from '../../../kernel/store/control-socket.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { withDatabase } from '../../../kernel/store/with-database.ts';
import { configuredWorkspaces } from '../../../kernel/workspaces/definition.ts';
import type { Runtime } from '../../../kernel/workspaces/runtime.ts';
import { REPLACED_FOLDER, type StoragePart } from '../../../kernel/workspaces/storage.ts';
import { LOGS_FOLDER } from '../../../lib/log/log-file.ts';
import { PART_DEPTHS, type Part, pathOfStoragePart } from './manifest.ts';

export const SETTINGS_NAMES = { env: 'env', config: 'berth.yaml' };
const NOT_STATE = ['lock', CONTROL_SOCKET_FILE, LOGS_FOLDER, REPLACED_FOLDER];
/** A database's journal is left out, since the database's snapshot includes it. */
const JOURNAL = /\.db-(wal|shm|journal)$/;

export interface Source extends Pick<Part, 'area' | 'path' | 'isFolder'> {
  /** The path of a file or folder of the server's, or a part of a workspace's storage. */
  from: string | StoragePart;
}

/** The server's own entries in the data folder. Unknown ones count, so that a feature's new folder is backed up. */
export function stateEntries(dataDir: string, runtime: Runtime): string[] {
  const excluded = [...NOT_STATE, ...runtime.dataEntries];
  return readdirSync(dataDir).filter((name) => !name.startsWith('.') && !excluded.includes(name));
}

/** The rest is listed only after the main database has been copied, so that it covers all that the copy refers to. */
export async function* listSources(settings: Settings, runtime: Runtime): AsyncGenerator<Source> {
  const dataDir = settings.BERTH_DATA_DIR;
  yield { area: 'data', path: DATABASE_FILE, isFolder: false, from: join(dataDir, DATABASE_FILE) };
  for (const kind of ['env', 'config'] as const) {
    const from = settings.sourceFiles[kind];
    if (existsSync(from)) yield { area: 'settings', path: SETTINGS_NAMES[kind], isFolder: false, from };
  }
  yield* stateSources(dataDir, runtime);
  const parts = await runtime.storage.list();
  const spares = sparesIn(dataDir);
  for (const part of parts) if (!spares.includes(part.id)) yield storageSource('data', part);
  for (const { id, settings: own } of configuredWorkspaces(settings))
    if (own.dir) yield storageSource('folders', { id, dir: own.dir, part: 'files' });
}

export async function sourceExists({ from }: Source, runtime: Runtime): Promise<boolean> {
  if (typeof from === 'string') return existsSync(from);
  if (from.dir) return existsSync(from.dir);
  return (await runtime.storage.list()).some(({ id, part }) => id === from.id && part === from.part);
}

/** Templates' builds and pools are left out, since the server makes them again. */
function sparesIn(dataDir: string): string[] {
  return withDatabase(join(dataDir, DATABASE_FILE), (database) => {
    const hasTable = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'workspaces'").get();
    return hasTable
      ? database.prepare<[], string>("SELECT id FROM workspaces WHERE state = 'spare'").pluck().all()
      : [];
  });
}

function storageSource(area: Part['area'], from: StoragePart): Source {
  return { area, path: pathOfStoragePart(from), isFolder: true, from };
}

function stateSources(dataDir: string, runtime: Runtime): Source[] {
  const descend = (path: string, depth: number): string[] => {
    if (depth === 1) return [path];
    if (!statSync(join(dataDir, path), { throwIfNoEntry: false })?.isDirectory()) return [];
    return readdirSync(join(dataDir, path)).flatMap((name) => descend(`${path}/${name}`, depth - 1));
  };
  const paths = stateEntries(dataDir, runtime)
    .flatMap((name) => descend(name, PART_DEPTHS.get(name) ?? 1))
    .filter((path) => path !== DATABASE_FILE && !JOURNAL.test(path));
  return paths.flatMap((path): Source[] => {
    const from = join(dataDir, path);
    const entry = statSync(from, { throwIfNoEntry: false });
    return entry?.isDirectory() || entry?.isFile() ? [{ area: 'data', path, isFolder: entry.isDirectory(), from }] : [];
  });
}
