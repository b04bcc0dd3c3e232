const LARGEST_INPUT_BYTES = 8 * 1024;
const FIRST_LENGTH = 2048;
const SHORTEST_LENGTH = 128;
const FIRST_COUNT = 100;

function shorten(value: unknown, length: number, count: number): unknown {
  if (typeof value === 'string') return value.length > length ? `${value.slice(0, length)}…` : value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value);
  const kept = entries.slice(0, count).map(([key, item]) => [key, shorten(item, length, count)] as const);
  if (entries.length > count) kept.push(['…', `[${entries.length - count} more]`]);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

/** An entry's input, with its texts and then its lists cut until it fits. Each cut is marked. */
export function bounded(input: unknown): unknown {
  let [shorter, length, count] = [input, FIRST_LENGTH, FIRST_COUNT];
  while (Buffer.byteLength(JSON.stringify(shorter) ?? '') > LARGEST_INPUT_BYTES) {
    shorter = shorten(input, length, count);
    if (length > SHORTEST_LENGTH) length /= 2;
    else count = Math.floor(count * 0.75);
  }
  return shorter;
}
