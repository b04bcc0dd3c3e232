import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSettings } from '../../server/app/settings/load.ts';
import { OperatorError } from '../../server/lib/operator-error.ts';

type Files = Record<string, string | Buffer>;

/** The settings that these files give, without the paths of their folder. */
export function load(files: Files, environment: NodeJS.ProcessEnv = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'berth-settings-'));
  try {
    mkdirSync(join(folder, 'config'));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    const { sourceFiles: _paths, ...settings } = loadSettings(environment, folder);
    return settings;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** What the operator is told, or undefined if the files load. Any other error is a crash. */
export function refusal(files: Files, environment: NodeJS.ProcessEnv = {}) {
  try {
    load(files, environment);
    return undefined;
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return error.message;
  }
}
