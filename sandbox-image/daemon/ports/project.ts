import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, WorkspacePaths } from '../paths.ts';

/** `npx vite` loads its browser client from wherever it was installed. */
const VITE_CLIENT = /\/node_modules\/vite\/dist\/client\/[\w-]+\.mjs$/;

export function leavesProject(
  workspace: string,
  cwd: string,
  { paths, onlyIfPresent }: { paths: string[]; onlyIfPresent: boolean },
): boolean {
  const folder = resolve(workspace, cwd);
  const project = monorepoOf(workspace, folder) ?? folder;
  const anywhere = new WorkspacePaths(workspace);
  anywhere.fullAccess = true;
  return paths.some((path) => {
    try {
      const real = anywhere.resolve(resolve(folder, path));
      if (isInside(project, real) || VITE_CLIENT.test(real)) return false;
      return !onlyIfPresent || isFile(real);
    } catch {
      return !onlyIfPresent;
    }
  });
}

/** A package of a monorepo loads its neighbours and the hoisted `node_modules`. */
function monorepoOf(workspace: string, start: string): string | undefined {
  for (let folder = start; isInside(workspace, folder) && folder !== '/'; folder = dirname(folder)) {
    if (existsSync(join(folder, 'pnpm-workspace.yaml'))) return folder;
    const manifest = join(folder, 'package.json');
    if (isFile(manifest) && /"workspaces"\s*:/.test(readFileSync(manifest, 'utf8'))) return folder;
  }
  return undefined;
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
