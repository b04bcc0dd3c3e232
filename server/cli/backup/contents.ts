import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { controlSocketPath } from '../../http/control-socket.ts';
import type { Settings } from '../../settings/schema.ts';
import { DATABASE_FILE } from '../../store/database.ts';
import { configuredWorkspaces } from '../../workspaces/definition.ts';
import { bundlesFolder } from '../../workspaces/runtimes/bundle.ts';
import { LOGS_FOLDER } from '../logs/log-file.ts';
import type { Part } from './manifest.ts';

/** Where `restore --force` puts what the data folder held. */
export const REPLACED_FOLDER = 'replaced';
export const SETTINGS_NAMES = { env: 'env', config: 'berth.yaml' };
const NOT_STATE = ['lock', basename(controlSocketPath('')), basename(bundlesFolder('')), LOGS_FOLDER, REPLACED_FOLDER];

export interface Source extends Pick<Part, 'area' | 'path' | 'isFolder'> {
  from: string;
}

/** All but what is known not to matter, so that a feature's new folder is covered without a word here. */
export function stateEntries(dataDir: string): string[] {
  return readdirSync(dataDir).filter((name) => !name.startsWith('.') && !NOT_STATE.includes(name));
}

/** Everything but the database, which needs a snapshot. */
export function listSources(settings: Settings): Source[] {
  const dataDir = settings.BERTH_DATA_DIR;
  const inside = (path: string): string[] =>
    statSync(join(dataDir, path), { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(join(dataDir, path)).map((name) => `${path}/${name}`)
      : [];
  const paths = [
    ...stateEntries(dataDir).filter((name) => name !== 'workspaces' && !name.startsWith(DATABASE_FILE)),
    ...inside('workspaces')
      .flatMap(inside)
      .filter((path) => basename(path) !== 'runtime'),
  ];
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
  return [...files, ...data, ...folders];
}
