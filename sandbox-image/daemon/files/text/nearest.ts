const SHOWN_LINES = 12;
const SHOWN_COLUMNS = 300;
const COMPARED_LINES = 200;
const LEAST_LIKENESS = 0.4;

/** For text that was not found: shows the part of the file that is most like it. Both come as lines without endings. */
export function describeNearest(lines: string[], wanted: string[]): string {
  if (lines.length === 1 && lines[0]?.includes('\r')) {
    return "The file's lines end with CR alone, which matches only \\r. `tr '\\r' '\\n'` converts it.";
  }
  const start = bySharedLines(lines, wanted) ?? byLikeness(lines, wanted);
  if (start === undefined) return 'Nothing in the file is like it; read the file again.';
  const differing = Math.max(
    0,
    wanted.findIndex((line, index) => line !== lines[start + index]),
  );
  const skipped = Math.max(0, differing - SHOWN_LINES / 2);
  const shown = wanted
    .slice(skipped, skipped + SHOWN_LINES)
    .flatMap((probe, index) =>
      lines.slice(start + skipped + index, start + skipped + index + 1).map((line) => around(line, probe)),
    );
  const sameButSpaces = wanted.every((line, index) => squeeze(line) === squeeze(lines[start + index] ?? ''));
  const difference = sameButSpaces ? ', which differs only in white space' : '';
  return `The nearest text is at line ${start + skipped + 1}${difference}:\n${shown.join('\n')}`;
}

export function listLines(numbers: number[]): string {
  const shown = numbers.slice(0, 20).join(', ');
  return `${numbers.length === 1 ? 'line' : 'lines'} ${shown}${numbers.length > 20 ? ' and more' : ''}`;
}

function squeeze(line: string): string {
  return line.replace(/\s+/g, '');
}

/** Each line of the file that is also a wanted line votes, by its length, for where the text would then start. */
function bySharedLines(lines: string[], wanted: string[]): number | undefined {
  const places = new Map(wanted.slice(0, COMPARED_LINES).map((line, index) => [squeeze(line), index]));
  const votes = new Map<number, number>();
  let best: number | undefined;
  // A shared brace or two says nothing.
  let most = 3;
  lines.forEach((line, index) => {
    const key = squeeze(line);
    const start = index - (places.get(key) ?? Infinity);
    if (start < 0) return;
    const total = (votes.get(start) ?? 0) + key.length;
    votes.set(start, total);
    if (total > most) [best, most] = [start, total];
  });
  return best;
}

/** Finds the line that has most of the letter pairs of the longest wanted line. */
function byLikeness(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a), '');
  const probe = longest.trim().toLowerCase().slice(0, SHOWN_COLUMNS);
  const pairAt = (text: string, at: number): number => (text.charCodeAt(at) << 16) | text.charCodeAt(at + 1);
  const lastSeen = new Map<number, number>();
  for (let at = 0; at + 1 < probe.length; at++) lastSeen.set(pairAt(probe, at), -1);
  let best: number | undefined;
  let most = LEAST_LIKENESS;
  lines.forEach((line, index) => {
    const text = line.trim().toLowerCase();
    let shared = 0;
    for (let at = 0; at + 1 < text.length; at++) {
      const pair = pairAt(text, at);
      if ((lastSeen.get(pair) ?? index) === index) continue;
      lastSeen.set(pair, index);
      shared++;
    }
    // A long line has many pairs by chance.
    const likeness = (shared / lastSeen.size) * (0.7 + 0.3 * Math.min(1, probe.length / text.length));
    if (likeness > most) [best, most] = [index, likeness];
  });
  return best === undefined ? undefined : Math.max(0, best - wanted.indexOf(longest));
}

function around(line: string, probe: string): string {
  if (line.length <= SHOWN_COLUMNS) return line;
  const found = Math.max(line.indexOf(probe.trim().slice(0, 12)), line.indexOf(probe.trim().slice(-12)));
  const start = Math.max(0, found - SHOWN_COLUMNS / 2);
  return `${start > 0 ? '…' : ''}${line.slice(start, start + SHOWN_COLUMNS)}…`;
}
