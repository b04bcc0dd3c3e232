export interface Line {
  kind: 'plain' | 'added' | 'removed' | 'hunk' | 'note' | 'file';
  text: string;
  before?: number;
  after?: number;
  /** On a changed line, where the diff has both kinds of line ending. */
  ending?: 'CRLF' | 'LF';
}

/** A minified file is one line, and goes into several rows so that only those in view are drawn. */
const LONGEST_ROW = 2000;
const PIECES = new RegExp(`.{1,${LONGEST_ROW}}`, 'gsu');
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const SIGNS: Record<string, Line['kind']> = { '+': 'added', '-': 'removed' };

function rowsOf(line: Line): Line[] {
  if (line.text.length <= LONGEST_ROW) return [line];
  return (line.text.match(PIECES) ?? []).map((text, index) => (index ? { kind: line.kind, text } : { ...line, text }));
}

function split(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** A line that a program redrew with carriage returns gets a row for each drawing. */
export function textLines(text: string): Line[] {
  return split(text).flatMap((line, index) =>
    line
      .split(/(?<=\r)/)
      .flatMap((drawing, place) => rowsOf({ kind: 'plain', text: drawing, after: place ? undefined : index + 1 })),
  );
}

/** Names the endings of changed lines if the diff has both kinds, because such lines would otherwise look unchanged. */
function withEndings(lines: Line[], diff: string): Line[] {
  const raw = diff.split('\n');
  const endings = lines.map(({ kind }, index): Line['ending'] => {
    const hasEnding = raw[index + 1]?.startsWith('\\ ') === false;
    if (kind === 'hunk' || kind === 'note' || !hasEnding) return undefined;
    return raw[index]?.endsWith('\r') ? 'CRLF' : 'LF';
  });
  if (!endings.includes('CRLF') || !endings.includes('LF')) return lines;
  return lines.map((line, index) => (line.kind === 'plain' ? line : { ...line, ending: endings[index] }));
}

/** A unified diff, or a patch without line numbers. Every line of it is kept, so nothing that an agent sent is hidden. */
export function diffLines(diff: string): Line[] {
  let [before, after, oldLeft, newLeft] = [0, 0, 0, 0];
  function classify(text: string): Line {
    const hunk = HUNK.exec(text);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[3])];
      [oldLeft, newLeft] = [Number(hunk[2] ?? 1), Number(hunk[4] ?? 1)];
    }
    if (text.startsWith('@@')) return { kind: 'hunk', text };
    const kind = SIGNS[text.charAt(0)] ?? (/^( |$)/.test(text) ? 'plain' : 'note');
    // Within a hunk, `--- x` is the removal of `-- x`, and no heading.
    if (oldLeft <= 0 && newLeft <= 0) return { kind: /^(---|\+\+\+) /.test(text) ? 'note' : kind, text };
    const line: Line = { kind, text };
    if (kind === 'plain' || kind === 'removed') [line.before, oldLeft] = [before++, oldLeft - 1];
    if (kind === 'plain' || kind === 'added') [line.after, newLeft] = [after++, newLeft - 1];
    return line;
  }
  return withEndings(split(diff).map(classify), diff).flatMap(rowsOf);
}
