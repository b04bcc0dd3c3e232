import type { IncomingHttpHeaders } from 'node:http';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { counted } from '../../../lib/wording.ts';
import type { ForgeKind, Site } from '../connections/connection.ts';

/** Whose token a forge was given. */
export interface TokenOwner extends Site {
  /** Such as `ada's git connection "github.com"`. Absent while a token is tried before it is stored. */
  label?: string;
}

const NEEDED_RIGHTS: Record<ForgeKind, string> = {
  github: 'Contents and Pull requests (read and write), and Commit statuses (read); or, if classic, the scope repo',
  gitlab: 'the scope api',
  gitea: 'the scopes write:repository, read:issue and read:user',
};

function waitInWords(headers: IncomingHttpHeaders): string {
  const resetAt = Number(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']);
  const seconds = Number(headers['retry-after']) || Math.ceil(resetAt - Date.now() / 1000);
  if (!(seconds > 0)) return 'a minute';
  return seconds < 120 ? counted(seconds, 'second') : counted(Math.ceil(seconds / 60), 'minute');
}

/** A refusal that is about the token and not the request. Git's routes and the API share these. */
export function tokenFailure(owner: TokenOwner, status: number, headers: IncomingHttpHeaders): BerthError | undefined {
  const { host } = new URL(owner.url);
  const token = owner.label ? `the token of ${owner.label}` : 'that token';
  if (status === 401) {
    return new BerthError(
      'E_DENIED',
      `${host} does not accept ${token}: it is wrong, has expired or was revoked. Make a new one there, and store it on the console's Git page or with \`berth git add ${owner.url}\`.`,
    );
  }
  // GitHub also answers 403 for a rate limit.
  const isLimited = status === 403 && (headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers);
  if (status !== 429 && !isLimited) return undefined;
  return new BerthError('E_BUSY', `${host} is rate limiting ${token}. Try again in ${waitInWords(headers)}.`);
}

/** `said` is the forge's own explanation. */
export function requestFailure(owner: TokenOwner, status: number, subject: string, said: string): BerthError {
  const { host } = new URL(owner.url);
  const quote = said ? ` It says: ${said}` : '';
  const token = owner.label ? `the token of ${owner.label}` : 'the token';
  if (status === 403) {
    const advice = `Check that ${token} has ${NEEDED_RIGHTS[owner.kind]}, and that its account has access.`;
    return new BerthError('E_DENIED', `${host} refused ${subject}. ${advice}${quote}`);
  }
  if (status === 404)
    return new BerthError('E_NOT_FOUND', `${host} did not find ${subject}. Check it, and that ${token} reaches it.`);
  if (status >= 300 && status < 400) {
    const advice = 'It may have moved or been renamed: use its new address.';
    return new BerthError('E_UPSTREAM', `${host} redirects ${subject} elsewhere. ${advice}`);
  }
  if (status < 500) return new BerthError('E_CONFLICT', `${host} did not accept ${subject} (HTTP ${status}).${quote}`);
  return new BerthError('E_UPSTREAM', `${host} failed with HTTP ${status} on ${subject}. Trying again is safe.`);
}
