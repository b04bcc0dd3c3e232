import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { controlSocketPath } from '../../../kernel/store/control-socket.ts';
import { DATABASE_FILE } from '../../../kernel/store/database.ts';
import { configuredWorkspaces } from '../../../kernel/workspaces/definition.ts';
import { LOGS_FOLDER } from '../../../lib/log/log-file.ts';
import { bundlesFolder } from '../../../runtimes/bundle.ts';
import { PART_DEPTHS, type Part } from './manifest.ts';

/** Where `restore --force` puts what the data folder held. */
export const REPLACED_FOLDER = 'replaced';
export const SETTINGS_NAMES = { env: 'env', config: 'berth.yaml' };
const NOT_STATE = ['lock', basename(controlSocketPath('')), basename(bundlesFolder('')), LOGS_FOLDER, REPLACED_FOLDER];
/** A database's journal, which its snapshot takes in, and records of sandboxes that run now. */
const LEFT_OUT = /\.db-(wal|shm|journal)$|^workspaces\/[^/]+\/runtime$/;

export interface Source extends Pick<Part, 'area' | 'path' | 'isFolder'> {
  from: string;
}

/** All but what is known not to matter, so that a feature's new folder is covered without a word here. */
export function stateEntries(dataDir: string): string[] {
  return readdirSync(dataDir).filter((name) => !name.startsWith('.') && !NOT_STATE.includes(name));
}

/** The main database comes first, so that the rest holds at least all that it knows of. */
export function* listSources(settings: Settings): Generator<Source> {
  const dataDir = settings.BERTH_DATA_DIR;
  yield { area: 'data', path: DATABASE_FILE, isFolder: false, from: join(dataDir, DATABASE_FILE) };
  const descend = (path: string, depth: number): string[] => {
    if (depth === 1) return [path];
    if (!statSync(join(dataDir, path), { throwIfNoEntry: false })?.isDirectory()) return [];
    return readdirSync(join(dataDir, path)).flatMap((name) => descend(`${path}/${name}`, depth - 1));
  };
  const paths = stateEntries(dataDir)
    .flatMap((name) => descend(name, PART_DEPTHS.get(name) ?? 1))
    .filter((path) => path !== DATABASE_FILE && !LEFT_OUT.test(path));
  const data = paths.flatMap((path): Source[] => {
    const from = join(dataDir, path);
    const entry = statSync(from, { throwIfNoEntry: false });
    return entry?.isDirectory() || entry?.isFile() ? [{ area: 'data', path, isFolder: entry.isDirectory(), from }] : [];
  });
  const folders = configuredWorkspaces(settings).flatMap(({ name, settings: { dir } }): Source[] =>
    dir ? [{ area: 'folders', path: `workspaces/${name}/files`, isFolder: true, from: dir }] : [],
  );
  const files = (['env', 'config'] as const).flatMap((kind): Source[] => {
    const from = settings.sourceFiles[kind];
    return existsSync(from) ? [{ area: 'settings', path: SETTINGS_NAMES[kind], isFolder: false, from }] : [];
  });
  yield* [...files, ...data, ...folders];
}
