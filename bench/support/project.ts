import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { GIT_HOST, startGitServer } from '../../test/workspaces/git-server.ts';
import { run } from './floors.ts';

export interface ServedProject {
  url: string;
  /** A command that puts its dependencies in place. */
  install: string;
  close(): void;
}

/** Serves this checkout's last commit over git, and its `node_modules` as an archive, so that no registry is needed. */
export async function serveProject(): Promise<ServedProject> {
  const forge = await startGitServer();
  const folder = forge.git('rev-parse', '--show-toplevel').toString().trim();
  await run('sh', ['-c', 'git archive HEAD | tar -x -C "$0"', folder]);
  forge.commit({});
  const packages = createServer((_request, response) => {
    spawn('tar', ['-c', '--hard-dereference', 'node_modules/.'], { stdio: ['ignore', 'pipe', 'inherit'] }).stdout.pipe(
      response,
    );
  }).listen(0, GIT_HOST);
  await once(packages, 'listening');
  return {
    url: forge.url('app.git'),
    install: `set -o pipefail; curl -fsS http://${GIT_HOST}:${(packages.address() as AddressInfo).port}/ | tar -x`,
    close(): void {
      packages.close().closeAllConnections();
      forge.close();
    },
  };
}
