import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { Variables } from '../environment.ts';
import { isInside, type WorkspacePaths } from '../paths.ts';

/** The nearest `.venv` in a folder or above it, within the workspace. */
export function findVenv({ root }: WorkspacePaths, folder: string): string | undefined {
  for (let each = folder; ; each = dirname(each)) {
    if (existsSync(join(each, '.venv/pyvenv.cfg')) || existsSync(join(each, '.venv/bin/python')))
      return join(each, '.venv');
    if (each === root || !isInside(root, each) || each === '/') return undefined;
  }
}

/** A broken `.venv` is an error, because another Python would quietly run the code with other packages. */
export function findPython(paths: WorkspacePaths, venv: string | undefined, { PATH = '' }: Variables): string {
  const candidates = venv ? [join(venv, 'bin/python')] : PATH.split(':').map((folder) => join('/', folder, 'python3'));
  const found = candidates.find(existsSync);
  if (found) return found;
  throw new BerthError(
    'E_UNSUPPORTED',
    venv
      ? `${paths.display(venv)} has no working Python; it may come from another machine. Make it again with \`python3 -m venv --clear ${paths.display(venv)}\`, or remove it.`
      : 'This workspace has no python3. Install one, as with `micromamba install -y -n base -c conda-forge python ipython`.',
  );
}

/** What activating the environment sets, so that `!pip` and child processes use it too. */
export function activated(variables: Variables, venv: string | undefined): Variables {
  return venv ? { ...variables, VIRTUAL_ENV: venv, PATH: `${join(venv, 'bin')}:${variables.PATH}` } : variables;
}
