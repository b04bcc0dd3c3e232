import { randomInt } from 'node:crypto';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { hashSecret, newSecret } from '../../lib/ids.ts';
import { MINUTE_MS } from '../../lib/time.ts';

/** With no vowel a code spells no word, and with no digit none is misread. */
const ALPHABET = 'BCDFGHJKLMNPQRSTVWXZ';
const CODE_LENGTH = 8;
const LIFETIME_MS = 10 * MINUTE_MS;
const MAX_WAITING = 1000;

/** A command line that waits to be let in. */
export interface LoginRequest {
  code: string;
  /** What it calls itself, which nothing checks. */
  device: string;
  address: string;
  createdAt: number;
  expiresAt: number;
  decision?: { allow: boolean; memberId: string };
}

const keyOf = (secret: string): string => hashSecret(secret).toString('hex');

/** Kept in memory alone: after a restart, a person asks again. */
export class LoginRequests {
  private readonly bySecret = new Map<string, LoginRequest>();

  /** Only the secret collects the login. The code merely names the request to a person. */
  begin(device: string, address: string): { request: LoginRequest; secret: string } {
    this.dropExpired();
    if (this.bySecret.size >= MAX_WAITING)
      throw new BerthError('E_BUSY', 'Too many logins are waiting. Try again in a few minutes.');
    const letters = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
    const code = `${letters.slice(0, CODE_LENGTH / 2)}-${letters.slice(CODE_LENGTH / 2)}`;
    const request = { code, device, address, createdAt: Date.now(), expiresAt: Date.now() + LIFETIME_MS };
    const secret = newSecret('login');
    this.bySecret.set(keyOf(secret), request);
    return { request, secret };
  }

  /** By its code, however that was typed. */
  undecided(typed: string): LoginRequest {
    this.dropExpired();
    const letters = (code: string): string => code.toUpperCase().replace(/[^A-Z0-9]/g, '');
    const found = [...this.bySecret.values()].find(
      ({ code, decision }) => !decision && letters(code) === letters(typed),
    );
    if (found) return found;
    throw new BerthError(
      'E_NOT_FOUND',
      'No login waits under that code. Check it, or run `berth login` again: a code lasts ten minutes and works once.',
    );
  }

  /** A request that was decided is given once. */
  collect(secret: string): LoginRequest | undefined {
    this.dropExpired();
    const request = this.bySecret.get(keyOf(secret));
    if (request?.decision) this.bySecret.delete(keyOf(secret));
    return request;
  }

  private dropExpired(): void {
    for (const [key, { expiresAt }] of this.bySecret) if (expiresAt <= Date.now()) this.bySecret.delete(key);
  }
}
