import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { FORGE_KINDS, type ForgeKind, type Site } from './connection.ts';

const KNOWN_HOSTS = new Map<string, ForgeKind>([
  ['github.com', 'github'],
  ['gitlab.com', 'gitlab'],
  ['codeberg.org', 'gitea'],
  ['gitea.com', 'gitea'],
]);

export const connectionName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][\w.-]{0,99}$/, { error: 'expected up to 100 letters, digits, dots, - and _' });

/** The error never repeats the address, which may hold a token. */
export const forgeUrl = z
  .string()
  .max(300)
  .transform((typed, context) => {
    const text = typed.trim();
    const url = URL.parse(text.includes('://') ? text : `https://${text}`);
    const isPlain =
      url && !url.username && !url.password && !url.search && !url.hash && /^[\w./-]*$/.test(url.pathname);
    if (isPlain && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, '');
    context.addIssue("expected the forge's own address, such as https://github.com, with no login in it");
    return z.NEVER;
  });

export const forgeKind = z
  .string()
  .trim()
  .toLowerCase()
  .transform((kind) => (kind === 'forgejo' ? 'gitea' : kind))
  .pipe(z.enum(FORGE_KINDS));

export const forgeToken = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]{8,2000}$/, { error: 'expected an access token: one word of at least 8 characters' });

export const repositoryPatterns = z
  .array(
    z
      .string()
      .trim()
      .toLowerCase()
      .max(300)
      .transform((text) => text.replace(/^\/|(\.git)?\/?$/g, ''))
      .pipe(z.string().regex(/^([\w.+-]+\/)+([\w.+-]+|\*)$/, { error: 'expected a path such as team/app, or team/*' })),
  )
  .max(200);

/** The name that a connection gets unless it is given one. */
export function defaultNameFor(url: string): string {
  return new URL(url).hostname.replace(/^\W+|[^\w.-]/g, '');
}

export function siteOf(url: string, given: ForgeKind | undefined): Site {
  const { hostname, origin } = new URL(url);
  const known = KNOWN_HOSTS.get(hostname);
  const kind = given ?? known;
  if (!kind)
    throw new BerthError('E_INVALID_ARGUMENT', `Say which kind of forge ${hostname} is: github, gitlab or gitea.`);
  if (url !== origin && (known || kind === 'github' || url.endsWith('.git'))) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `Give the forge's own address, ${origin}, and name a repository in the connection's list (--repository).`,
    );
  }
  return { kind, url };
}
