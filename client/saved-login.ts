import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { BerthError, errnoOf } from '../sandbox-image/protocol/errors.ts';

/** Where a server is, and what gets one in. */
export interface Access {
  url: string;
  token?: string;
  /** The token came from `berth login`, and not from a script's settings. */
  isLogin?: boolean;
}

export interface SavedLogin {
  url: string;
  token: string;
  /** The login's id on the server. */
  id: string;
}

/** A folder of its own, since on some systems the server's data folder is its parent. */
export function clientFolder(): string {
  return join(envPaths('berth', { suffix: '' }).config, 'client');
}

const loginFile = (): string => join(clientFolder(), 'login.json');

/** Writes a file of the client's folder, whole or not at all, for its user alone. */
export function writePrivateFile(name: string, text: string): void {
  const folder = clientFolder();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  const draft = join(folder, `${name}.${randomBytes(4).toString('hex')}`);
  writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
  renameSync(draft, join(folder, name));
}

export function saveLogin(login: SavedLogin): void {
  writePrivateFile('login.json', `${JSON.stringify(login, null, 2)}\n`);
}

export function forgetLogin(): void {
  rmSync(loginFile(), { force: true });
}

/** A file that cannot be understood counts as none, so that logging in again mends it. */
export function savedLogin(): SavedLogin | undefined {
  try {
    const { url, token, id } = JSON.parse(readFileSync(loginFile(), 'utf8').trim());
    return [url, token, id].every((field) => typeof field === 'string') ? { url, token, id } : undefined;
  } catch (error) {
    if (errnoOf(error) === undefined || ['ENOENT', 'ENOTDIR', 'EACCES'].includes(errnoOf(error) ?? ''))
      return undefined;
    throw error;
  }
}

/** The server's origin, from any of its addresses as a person might paste it. */
export function serverUrl(typed: string): string {
  const text = typed.trim();
  const scheme = /^(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/i.test(text) ? 'http' : 'https';
  const whole = /^[a-z][a-z\d+.-]*:\/\//i.test(text) ? text : `${scheme}://${text}`;
  if (/^https?:/i.test(whole) && URL.canParse(whole)) return new URL(whole).origin;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    "That is no web address. Give Berth's, such as https://berth.example.com.",
  );
}

/** What is given, else `BERTH_URL` and `BERTH_API_TOKEN`, else the saved login. That is only sent to its own server. */
export function findAccess(given: { url?: string; token?: string } = {}): Access | undefined {
  const typedUrl = (given.url ?? process.env.BERTH_URL)?.trim();
  const token = (given.token ?? process.env.BERTH_API_TOKEN)?.trim();
  const url = typedUrl ? serverUrl(typedUrl) : undefined;
  if (token && !/^[!-~]+$/.test(token))
    throw new BerthError('E_INVALID_ARGUMENT', 'BERTH_API_TOKEN holds more than a token. Give the token alone.');
  if (url && token) return { url, token };
  if (token) throw new BerthError('E_INVALID_ARGUMENT', 'BERTH_API_TOKEN is set, but BERTH_URL is not. Set both.');
  const login = savedLogin();
  if (login && (!url || url === login.url)) return { ...login, isLogin: true };
  if (!url) return undefined;
  throw new BerthError(
    'E_DENIED',
    `You are not logged in to ${url}. Run \`berth login ${url}\`, or set BERTH_API_TOKEN.`,
  );
}

export function requireAccess(given?: { url?: string; token?: string }): Access {
  const access = findAccess(given);
  if (access) return access;
  throw new BerthError(
    'E_DENIED',
    'You are not logged in. Run `berth login <url>`, or set BERTH_URL and BERTH_API_TOKEN.',
  );
}
