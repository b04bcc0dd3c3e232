export interface Secret {
  name: string;
  value: string;
}

/** One way in which a secret may appear, and what stands in for it. */
export interface Form {
  text: string;
  mask: string;
}

/** Anything shorter turns up by chance, and masking it would mangle ordinary output. */
export const SHORTEST_SECRET = 8;

export const MASK_PATTERN = /\[masked:(\w{1,100})\]/g;

export function maskOf(name: string): string {
  return `[masked:${name}]`;
}

export function formsOf(secrets: Secret[]): Form[] {
  const masks = new Map<string, string>();
  for (const { name, value } of secrets) {
    const encoded = [JSON.stringify(value).slice(1, -1), encodeURIComponent(value), ...base64Forms(value)];
    for (const text of [...plainForms(value), ...encoded]) {
      if (text.length >= SHORTEST_SECRET && !masks.has(text)) masks.set(text, maskOf(name));
    }
  }
  return [...masks].map(([text, mask]) => ({ text, mask }));
}

/** A value's lines, without those that every key of its kind has. */
export function linesOf(value: string): string[] {
  const lines = trimmedLines(value);
  if (lines.length === 1) return lines;
  return lines.filter((line) => line.length >= SHORTEST_SECRET && !/^-----(BEGIN|END) .*-----$/.test(line));
}

function trimmedLines(value: string): string[] {
  return value
    .trim()
    .split('\n')
    .map((line) => line.trim());
}

/** Line by line, since searches, diffs and terminals all come between a key's lines. */
function plainForms(value: string): string[] {
  const whole = value.trim();
  const hasShortLine = trimmedLines(value).some((line) => line.length < SHORTEST_SECRET && /\w/.test(line));
  return [...(hasShortLine ? [whole, whole.replaceAll('\n', '\r\n')] : []), ...linesOf(value)];
}

/** Within a longer text, such as a Basic header, it starts at one of three offsets, and shares its edge characters. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inner];
}

export interface Match {
  start: number;
  form: Form;
}

/** From left to right, the longest at each place, with no overlaps. */
export function* matchesIn(text: string, forms: Form[]): Generator<Match> {
  let upcoming: Match[] = [];
  for (const form of forms) {
    const start = text.indexOf(form.text);
    if (start >= 0) upcoming.push({ start, form });
  }
  while (upcoming.length > 0) {
    const first = upcoming.reduce((best, each) => (each.start < best.start ? each : best));
    yield first;
    const end = first.start + first.form.text.length;
    upcoming = upcoming
      .map((each) => (each.start >= end ? each : { start: text.indexOf(each.form.text, end), form: each.form }))
      .filter(({ start }) => start >= 0);
  }
}
