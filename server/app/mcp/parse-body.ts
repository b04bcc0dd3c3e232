import secureJson from 'secure-json-parse';
import { holdsTooManyValues } from '../../../sandbox-image/protocol/json.ts';

export type ParsedBody = { value: unknown } | { problem: 'too many values' | 'invalid' };

/** A body is refused unparsed if its values would take too much memory. */
export function parseBody(bytes: Uint8Array): ParsedBody {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  if (holdsTooManyValues(text)) return { problem: 'too many values' };
  try {
    return { value: secureJson.parse(text) };
  } catch {
    return { problem: 'invalid' };
  }
}
