import { hash, randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';

/** 64 random bits. Every call needs an id, and only `randomUUID` draws from a buffer. */
export function newId(prefix: string): string {
  const uuid = randomUUID();
  return `${prefix}_${uuid.slice(0, 8)}${uuid.slice(-8)}`;
}

/** 256 random bits, which is why a fast hash is enough to store one. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

export function hashSecret(secret: string): Buffer {
  return hash('sha256', secret, 'buffer');
}

export function matchesHash(secret: string, expected: Buffer): boolean {
  return timingSafeEqual(hashSecret(secret), expected);
}
