import { createHash } from 'node:crypto';
import { encodeJson } from '../../lib/encode-json.ts';
import { inTurns } from '../../lib/steps.ts';
import type { Receipt } from './tasks.ts';

/** What tells a retry from another call with the same `request_id`. The order of keys makes no difference. */
export async function receiptFor(requestId: string, identity: unknown[]): Promise<Receipt> {
  const hash = createHash('sha256');
  await inTurns(encodeJson(identity, (piece) => hash.update(piece), inKeyOrder));
  return { requestId, inputHash: hash.digest('hex') };
}

function inKeyOrder(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
