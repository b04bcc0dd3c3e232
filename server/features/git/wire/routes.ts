import type { Site } from '../connections/connection.ts';
import { addressAt, type RepositoryAddress } from '../repository/address.ts';

/** `push` and `batch` are judged by their bodies. */
type RouteKind = 'read' | 'write' | 'push' | 'batch' | 'unlock';

export interface GitRoute {
  address: RepositoryAddress;
  kind: RouteKind;
  isLfs: boolean;
}

const OBJECT = String.raw`(info/lfs|gitlab-lfs)/objects/[0-9a-f]{64}(/[\w-]+)?`;

/** Git's own routes, as the method and what follows the repository. Nothing else gets a credential. */
const ROUTES: [RouteKind, string, string][] = [
  ['read', 'GET', String.raw`info/refs\?service=git-upload-pack`],
  ['read', 'POST', 'git-upload-pack'],
  ['write', 'GET', String.raw`info/refs\?service=git-receive-pack`],
  ['push', 'POST', 'git-receive-pack'],
  ['batch', 'POST', 'info/lfs/objects/batch'],
  ['read', 'GET', OBJECT],
  ['write', 'PUT', OBJECT],
  ['write', 'POST', 'info/lfs/verify'],
  ['read', 'GET', String.raw`info/lfs/locks(\?[\w%&=.+~-]*)?`],
  ['read', 'POST', 'info/lfs/locks/verify'],
  ['write', 'POST', 'info/lfs/locks'],
  ['unlock', 'POST', String.raw`info/lfs/locks/[\w-]+/unlock`],
];
const PATTERNS = ROUTES.map(([kind, method, rest]) => ({ kind, method, pattern: new RegExp(`^([^?]+?)/(${rest})$`) }));
const LONGEST_TARGET = 4000;

/** `target` is the path and query exactly as they will be sent on. */
export function routeOf(site: Site, method: string, target: string): GitRoute | undefined {
  const start = `${new URL(site.url).pathname.replace(/\/$/, '')}/`;
  if (!target.startsWith(start) || target.length > LONGEST_TARGET) return undefined;
  for (const route of PATTERNS) {
    const [, repository, rest = ''] = (route.method === method && route.pattern.exec(target.slice(start.length))) || [];
    // Without `.git`, GitLab may read a long path as one of its pages. It redirects git to the address with it.
    if (!repository || (site.kind === 'gitlab' && !repository.endsWith('.git'))) continue;
    const address = addressAt(site, repository);
    if (address) return { address, kind: route.kind, isLfs: rest.includes('lfs/') };
  }
  return undefined;
}
