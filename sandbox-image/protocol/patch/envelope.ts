import { type FilePatch, type Hunk, hunkLineOf, malformed, UNMARKED_LINE, undecorated } from './model.ts';

export const BEGIN_MARKER = /^\s*\*\*\* Begin Patch\b/i;
const END_MARKER = /^\s*\*\*\* End Patch\b/i;
const FILE_HEADER = /^\*\*\* (Add|Update|Delete) File:(.*)$/i;
const MOVE_HEADER = /^\*\*\* Move to:(.*)$/i;
const END_OF_FILE = /^\*\*\* End of File[\s*]*$/i;
const LINE_NUMBERS = /^-(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@/;

/** Parses the `*** Begin Patch` format, whose hunks are placed by their context and not by line numbers. */
export function parseEnvelope(lines: string[], begin: number): FilePatch[] {
  const end = lines.findLastIndex((line) => END_MARKER.test(line));
  if (end < begin)
    throw malformed(lines, begin, 'has no "*** End Patch", so the patch may be cut short. Send all of it.');
  const stray = lines.findIndex((line, index) => index > end && /^(\*\*\* |@@)/.test(line));
  if (stray >= 0) throw malformed(lines, stray, 'comes after "*** End Patch". Move that line to the end.');

  const files: FilePatch[] = [];
  for (let index = begin + 1; index < end; ) {
    const line = lines[index] as string;
    if (line.trim() === '' || isMarker(line)) {
      index++;
      continue;
    }
    const [, action, written = ''] = FILE_HEADER.exec(line.trim()) ?? [];
    const path = undecorated(written);
    if (!action || !path) {
      throw malformed(
        lines,
        index,
        'should be "*** Add File: path", "*** Update File: path" or "*** Delete File: path".',
      );
    }
    const file: FilePatch = { action: action.toLowerCase() as FilePatch['action'], path, hunks: [] };
    let next = index + 1;
    while (next < end && !FILE_HEADER.test(lines[next] as string) && !isMarker(lines[next] as string)) next++;
    readSection(file, lines, index + 1, next);
    if (file.action === 'update' && !file.moveTo && file.hunks.length === 0) {
      throw malformed(lines, index, 'has no hunk after it. Add the lines to change.');
    }
    files.push(file);
    index = next;
  }
  return files;
}

/** Blocks may follow each other. An indented marker is a context line. */
function isMarker(line: string): boolean {
  return line.startsWith('*') && (BEGIN_MARKER.test(line) || END_MARKER.test(line));
}

function readSection(file: FilePatch, lines: string[], start: number, limit: number): void {
  let end = limit;
  while (end > start && lines[end - 1]?.trim() === '') end--;
  let hunk: Hunk | undefined;
  for (let index = start; index < end; index++) {
    const line = lines[index] as string;
    const moveTo = undecorated(MOVE_HEADER.exec(line)?.[1] ?? '');
    if (line === '' && !hunk?.lines.length) continue;
    if (file.action === 'delete') throw malformed(lines, index, 'follows "*** Delete File", which takes no lines.');
    if (moveTo && file.action === 'update') {
      file.moveTo = moveTo;
    } else if (END_OF_FILE.test(line)) {
      if (hunk) hunk.atEnd = true;
    } else if (line.startsWith('\\') && hunk?.lines.length) {
      Object.assign(hunk.lines.at(-1) as object, { unterminated: true });
    } else if (line.startsWith('@@') && file.action === 'update') {
      if (!hunk || hunk.lines.length > 0) hunk = { lines: [], anchors: [] };
      place(hunk, line.slice(2).trim());
    } else {
      const parsed = hunkLineOf(file.action === 'add' && line === '' ? '+' : line);
      if (file.action === 'add' && parsed?.kind !== '+') {
        throw malformed(lines, index, 'is in a new file, where each line starts with "+".');
      }
      if (!parsed) throw malformed(lines, index, UNMARKED_LINE);
      hunk ??= { lines: [], anchors: [] };
      if (hunk.lines.push(parsed) === 1) file.hunks.push(hunk);
      // An empty line before the next hunk only sets the two apart.
      if (line === '' && lines[index + 1]?.startsWith('@@')) hunk.lines.pop();
    }
  }
}

function place(hunk: Hunk, header: string): void {
  const numbers = LINE_NUMBERS.exec(header);
  const anchor = header.replace(/@@$/, '').trim();
  if (numbers) hunk.index = Math.max(0, Number(numbers[1]) - (numbers[2] === '0' ? 0 : 1));
  else if (anchor) hunk.anchors.push(anchor);
}
