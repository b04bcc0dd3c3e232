import { afterAll, beforeAll } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { findProgram, needs } from '../support/programs.ts';
import type { ServerOptions } from '../support/server.ts';
import { trustForges } from './certificate.ts';
import { Gitea } from './gitea-server.ts';

const PROGRAMS = ['gitea', 'git-lfs', 'bwrap'];

export const withGitea = needs(...PROGRAMS);

/** One Gitea and one Berth for a test file, with Ada's token as the owner's connection, named `forge`. */
export function useGitea(options: ServerOptions = {}) {
  const gitea = new Gitea();
  const isInstalled = PROGRAMS.every(findProgram);
  beforeAll(() => isInstalled && gitea.start(), 180_000);
  afterAll(() => gitea.stop());
  const berth = useBerth(options, (unstarted) => trustForges(unstarted, gitea.certificate.certFile));
  const connection = () => ({ url: gitea.url, kind: 'gitea', token: gitea.token, name: 'forge' });
  beforeAll(async () => void (isInstalled && (await berth.api('POST', '/api/git/connections', connection()))));
  return { gitea, berth, connection };
}
