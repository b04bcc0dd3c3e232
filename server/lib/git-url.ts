import { z } from 'zod';

/** A repository's address, taken apart so that its credentials travel on their own. */
export interface GitSource {
  /** Holds no credential, and so can be stored and shown. */
  url: string;
  ref?: string;
  login?: { origin: string; username: string; password: string };
}

const SCP_STYLE = /^\w[\w.-]*@\w[\w.-]*:[^\s:@]+$/;

export function parseGitUrl(text: string): GitSource | undefined {
  const [address = '', ref, ...rest] = text.trim().split('#');
  if (rest.length > 0 || /[\s\p{Cc}]/u.test(text.trim())) return undefined;
  if (SCP_STYLE.test(address)) return { url: address, ref: ref || undefined };
  try {
    return fromUrl(new URL(address), ref || undefined);
  } catch {
    return undefined;
  }
}

function fromUrl(url: URL, ref: string | undefined): GitSource | undefined {
  // An address with a query is refused, because git would store it with the remote and queries often hold tokens.
  if (url.search || !/^[\w[]/.test(url.hostname)) return undefined;
  if (url.protocol === 'ssh:' || url.protocol === 'git:') return url.password ? undefined : { url: url.href, ref };
  if (url.protocol !== 'https:' && url.protocol !== 'http:') return undefined;
  const username = decodeURIComponent(url.username);
  const password = decodeURIComponent(url.password);
  if (/\p{Cc}/u.test(username + password)) return undefined;
  const login = username || password ? { origin: url.origin, username, password } : undefined;
  return { url: url.origin + url.pathname, ref, login };
}

/** The error never repeats the address, which may hold a password. */
export const gitUrl = z
  .string()
  .max(4000)
  .refine((text) => parseGitUrl(text) !== undefined, {
    error: 'expected an address such as https://host/team/app.git or git@host:team/app.git, with #branch if wanted',
  });
