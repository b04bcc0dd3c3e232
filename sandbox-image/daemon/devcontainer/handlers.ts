import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type devcontainerOperations, MAX_DEVCONTAINER_BYTES } from '../../protocol/devcontainer.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { DaemonContext } from '../context.ts';
import { withRegularFile } from '../files/regular-file.ts';
import type { Handlers } from '../handlers.ts';

/** The specification's places, in its order. After these come the folders inside `.devcontainer`. */
const USUAL_PATHS = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

export function devcontainerHandlers({ paths, environment }: DaemonContext): Handlers<typeof devcontainerOperations> {
  const root = paths.resolve('.');
  const exists = (path: string): boolean => existsSync(join(root, path));
  let hasStarted = false;
  return {
    'devcontainer.find': async () => {
      const usual = USUAL_PATHS.find(exists);
      if (usual) return { paths: [usual] };
      const folders = await readdir(join(root, '.devcontainer')).catch(() => []);
      const found = folders.map((folder) => `.devcontainer/${folder}/devcontainer.json`).filter(exists);
      return { paths: found.sort().slice(0, 20) };
    },
    'devcontainer.read': async ({ path, env }) => {
      const bytes = await withRegularFile(paths.resolve(path), path, (file) =>
        file.read(0, MAX_DEVCONTAINER_BYTES + 1),
      );
      if (bytes.length > MAX_DEVCONTAINER_BYTES)
        throw new BerthError('E_TOO_LARGE', `it is larger than ${MAX_DEVCONTAINER_BYTES / 1024} KB`);
      const { parseDevcontainer } = await import('./parse.ts');
      // Secrets are left out of what the file can quote, because the result is stored.
      const container = { folder: root, env: { ...(await environment.ofImage()), ...env } };
      return parseDevcontainer(new TextDecoder().decode(bytes), container);
    },
    'devcontainer.claimStart': () => {
      const isFirst = !hasStarted;
      hasStarted = true;
      return { isFirst };
    },
  };
}
