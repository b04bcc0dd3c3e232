import { join } from 'node:path';
import type { gitOperations } from '../../protocol/git.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import { writeSystemConfig } from './config.ts';
import { Repository } from './repository.ts';
import { readStatus, topAbove, topsIn } from './status.ts';

export function gitHandlers({ paths, environment, stateDir }: DaemonContext): Handlers<typeof gitOperations> {
  const open = async (top: string, signal: AbortSignal): Promise<Repository> =>
    new Repository(top, await environment.variables(), signal);

  return {
    'git.configure': async ({ memberId, forges }) => ({
      path: writeSystemConfig(join(stateDir, 'git', memberId), forges, await environment.variables()),
    }),
    'git.status': async ({ cwd }, { signal }) => {
      const tops = cwd === undefined ? topsIn(paths.root) : [topAbove(paths.resolve(cwd), paths.root) ?? []].flat();
      const results = await Promise.allSettled(tops.map(async (top) => readStatus(await open(top, signal), paths)));
      const repositories = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
      // One that cannot be read does not hide the others.
      if (repositories.length === 0 && results[0]?.status === 'rejected') throw results[0].reason;
      return { repositories };
    },
    'git.ahead': async ({ cwd, remote, branch }, { signal }) => {
      const repository = await open(paths.resolve(cwd), signal);
      const count = await repository.attempt('rev-list', '--count', `refs/remotes/${remote}/${branch}..HEAD`, '--');
      return { commits: count === undefined ? null : Number(count) };
    },
  };
}
