import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MOST_GUIDES, MOST_REPOSITORIES, type RepositoryStatus } from '../../protocol/git.ts';
import { isInside, type WorkspacePaths } from '../paths.ts';
import type { Repository } from './repository.ts';

const GUIDE_NAMES = ['AGENTS.md', 'CLAUDE.md'];

const isTop = (folder: string): boolean => existsSync(join(folder, '.git'));

/** Never looks above the workspace, where an operator's folder may lie in a repository of its own. */
export function topAbove(folder: string, root: string): string | undefined {
  if (isTop(folder)) return folder;
  return folder !== root && isInside(root, folder) ? topAbove(dirname(folder), root) : undefined;
}

export function topsIn(root: string): string[] {
  if (isTop(root)) return [root];
  return readdirSync(root, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && isTop(join(root, entry.name)))
    .map(({ name }) => join(root, name))
    .sort()
    .slice(0, MOST_REPOSITORIES);
}

export async function readStatus(repository: Repository, paths: WorkspacePaths): Promise<RepositoryStatus> {
  const [status, guides, stashes] = await Promise.all([
    repository.status(),
    guidesOf(repository),
    repository.attempt('rev-list', '--count', '--walk-reflogs', 'refs/stash', '--'),
  ]);
  const lines = status.split('\n').filter(Boolean);
  const header = (name: string, none: string): string | null => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value && value !== none ? value : null;
  };
  const branch = header('head', '(detached)');
  const commit = header('oid', '(initial)');
  const [remote, unpushed] = await Promise.all([
    remoteOf(repository, branch),
    repository.attempt('rev-list', '--count', ...(commit ? [commit] : []), '--branches', '--not', '--remotes'),
  ]);
  return {
    path: paths.display(repository.top),
    branch,
    commit,
    remote,
    uncommitted: lines.filter((line) => !line.startsWith('#')).length,
    unpushed: Number(unpushed ?? 0),
    stashes: Number(stashes ?? 0),
    guides: guides.map((guide) => paths.display(join(repository.top, guide))),
  };
}

async function remoteOf(repository: Repository, branch: string | null): Promise<RepositoryStatus['remote']> {
  const format = '--format=%(push:remotename)';
  const configured = branch && (await repository.attempt('for-each-ref', format, `refs/heads/${branch}`));
  const name = configured && configured !== '.' ? configured : 'origin';
  const url = await repository.attempt('remote', 'get-url', '--push', '--', name);
  return url ? { name, url: url.replace(/^(https?:\/\/).*@/i, '$1').replace(/\?.*/s, '') } : null;
}

async function guidesOf(repository: Repository): Promise<string[]> {
  const patterns = GUIDE_NAMES.map((name) => `:(glob)*/**/${name}`);
  const nested = (await repository.attempt('ls-files', '-z', '--', ...patterns)) ?? '';
  const depth = (path: string): number => path.split('/').length;
  return [...GUIDE_NAMES, ...nested.split('\0').filter(Boolean)]
    .filter((path) => existsSync(join(repository.top, path)))
    .sort((a, b) => depth(a) - depth(b))
    .slice(0, MOST_GUIDES);
}
