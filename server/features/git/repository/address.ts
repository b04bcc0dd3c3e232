import type { Site } from '../connections/connection.ts';

/** A repository on a forge. */
export interface RepositoryAddress {
  site: Site;
  /** Such as `team/app`. */
  path: string;
}

/** No dots alone, escapes or GitLab's `-`, so that the forge cannot read a path as any other than Berth did. */
const SEGMENT = /^(?!(\.+|-)$)[\w.+-]{1,255}$/;

/** Starts of the SSH addresses that stand for a forge's repositories. */
export function sshAliasesOf({ url }: Site): string[] {
  const { hostname } = new URL(url);
  return [`git@${hostname}:`, `ssh://git@${hostname}/`, `ssh://git@${hostname}:22/`];
}

/** Reads a repository's path, with or without `.git`. */
export function addressAt(site: Site, text: string): RepositoryAddress | undefined {
  const path = text.replace(/\.git$/, '');
  const segments = path.split('/');
  const hasDepth = site.kind === 'gitlab' ? segments.length >= 2 : segments.length === 2;
  const isPlain = segments.every((segment) => SEGMENT.test(segment) && !/\.git$/i.test(segment));
  return hasDepth && isPlain && segments[0]?.toLowerCase() !== 'api' ? { site, path } : undefined;
}

/** Reads a remote's address, if it is on this forge. */
export function addressOfRemote(site: Site, remote: string): RepositoryAddress | undefined {
  const url = /^https?:/i.test(remote) ? URL.parse(remote) : undefined;
  const text = url ? url.origin + url.pathname : remote;
  const start = [`${site.url}/`, ...sshAliasesOf(site)].find((each) => text.startsWith(each));
  return start === undefined ? undefined : addressAt(site, text.slice(start.length).replace(/\/$/, ''));
}

export function urlOf({ site, path }: RepositoryAddress): string {
  return `${site.url}/${path}`;
}

/** One spelling for each repository. */
export function keyOf(address: RepositoryAddress): string {
  return urlOf(address).toLowerCase();
}
