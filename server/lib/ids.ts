import { hash, randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';

/** An id of 64 random bits. It uses `randomUUID`, which is buffered and so fast enough for every call. */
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
