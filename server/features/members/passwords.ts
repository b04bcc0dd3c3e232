import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';

export const SHORTEST_PASSWORD = 12;
const LONGEST_PASSWORD = 1000;

/**
 * 16 MB and five passes. That costs an attacker as much as one pass over 128 MB, and keeps the server's memory small.
 */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const KEY_BYTES = 32;

function derive(password: string, salt: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    // The password is normalised, because keyboards differ in how they compose an accent.
    scrypt(password.normalize('NFKC'), salt, KEY_BYTES, COST, (error, key) => (error ? reject(error) : resolve(key))),
  );
}

export function passwordProblem(password: string): string | undefined {
  if (password.length > LONGEST_PASSWORD) return `A password may have ${LONGEST_PASSWORD} characters at most.`;
  if ([...password].length >= SHORTEST_PASSWORD) return undefined;
  return `A password needs ${SHORTEST_PASSWORD} characters or more. A few unrelated words make a good one.`;
}

export async function hashPassword(password: string): Promise<string> {
  const problem = passwordProblem(password);
  if (problem) throw new BerthError('E_INVALID_ARGUMENT', problem);
  const salt = randomBytes(16);
  return ['scrypt', salt.toString('hex'), (await derive(password, salt)).toString('hex')].join(':');
}

/** Takes the same time when there is no hash, so that timing does not reveal who is a member. */
export async function matchesPassword(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, salt = '', key] = hash?.split(':') ?? [];
  const derived = await derive(password.slice(0, LONGEST_PASSWORD + 1), Buffer.from(salt, 'hex'));
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, 'hex'));
}
