import { malformed } from '../../../../sandbox-image/protocol/history/frames.ts';
import { type Entry, MAX_PAGE_ENTRIES, OMISSIONS } from '../../../../sandbox-image/protocol/history/tree.ts';

const HASH = /^[0-9a-f]{64}$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a name is any bytes but NUL and the slash
const NAME = /^(?!\.\.?$)[\x01-.0-\xff]{0,1024}$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a target is any bytes but NUL
const TARGET = /^[\x01-\xff]{1,4096}$/;

/**
 * Validates a page from a workspace. It does not use zod, which the store's thread would have to load at each start.
 */
export function parsePage(body: Buffer): Entry[] {
  let entries: unknown;
  try {
    entries = JSON.parse(body.toString('latin1'));
  } catch {
    throw malformed('a listing that is not JSON');
  }
  if (Array.isArray(entries) && entries.length > 0 && entries.length <= MAX_PAGE_ENTRIES && entries.every(isEntry))
    return entries;
  throw malformed('an invalid listing');
}

function isEntry(entry: Record<string, unknown> | null): boolean {
  if (!entry || !matches(entry.name, NAME)) return false;
  const { type, mode, parts } = entry;
  if (type === 'link') return matches(entry.target, TARGET);
  if (type === 'omitted') return OMISSIONS.some((reason) => reason === entry.reason);
  return (
    (type === 'folder' || (type === 'file' && Number.isSafeInteger(entry.size))) &&
    mode === ((mode as number) & 0o7777) &&
    Array.isArray(parts) &&
    parts.every((part) => matches(part, HASH))
  );
}

function matches(value: unknown, pattern: RegExp): boolean {
  return typeof value === 'string' && pattern.test(value);
}
