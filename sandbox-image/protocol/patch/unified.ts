import { type FilePatch, type Hunk, type HunkLine, hunkLineOf, malformed, UNMARKED_LINE } from './model.ts';
import { NO_FILE, nameIn, pathInGitHeader, withoutPrefixes } from './unified-names.ts';

const GIT_HEADER = 'diff --git ';
const HUNK_HEADER = /^@@+ *-(\d+)(?:,(\d+))? +\+\d+(?:,(\d+))? *@@/;
const NEEDS_GIT =
  /^(GIT binary patch|Binary files .* differ|copy from |@@@ |(new file|deleted file|new|old) mode 1[26]0000|index \S+ 1[26]0000)/;
/** After these comes a commit message or a mail signature, where a line may start with anything. */
const PROSE_FOLLOWS = /^(-- $|(From|commit) [0-9a-f]{40})/;

/** Parses a unified diff. Unlike diff libraries it takes hunks with wrong or missing counts, which models often write. */
export function parseUnified(lines: string[]): FilePatch[] {
  const files: FilePatch[] = [];
  let file: FilePatch | undefined;
  let inGitHeader = false;
  let unmarked: number | undefined;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    if (NEEDS_GIT.test(line)) {
      throw malformed(
        lines,
        index,
        'is about a binary file, symlink, submodule, copy or merge. `git apply` handles those.',
      );
    }
    if (line.startsWith(GIT_HEADER)) {
      file = { action: 'update', path: pathInGitHeader(line.slice(GIT_HEADER.length).trim()), hunks: [] };
      files.push(file);
      inGitHeader = true;
    } else if (startsFile(lines, index)) {
      const named = fileNamedBy(line, lines[++index] as string);
      if (!named.path || named.path === NO_FILE) throw malformed(lines, index, 'names no file.');
      if (!file || !inGitHeader || (!file.moveTo && !named.path.endsWith(file.path))) {
        file = named;
        files.push(file);
      } else if (named.action !== 'update') file.action = named.action;
      inGitHeader = false;
    } else if (line.startsWith('@@')) {
      if (!file) throw malformed(lines, index, 'starts a hunk before "--- a/path" and "+++ b/path" name its file.');
      const end = endOfHunk(lines, index);
      file.hunks.push(readHunk(lines, index, end));
      index = end - 1;
      unmarked = undefined;
      inGitHeader = false;
    } else if (PROSE_FOLLOWS.test(line)) {
      file = undefined;
    } else if (file && inGitHeader) {
      readGitHeader(file, line.trimEnd());
    } else if (file && /^[-+]/.test(line)) {
      // Skipping it as prose would apply half a hunk.
      throw malformed(
        lines,
        unmarked ?? index,
        unmarked ? UNMARKED_LINE : 'is in no hunk. Put an "@@" line before it.',
      );
    } else if (file?.hunks.length && line !== '') {
      unmarked ??= index;
    }
  }
  return files;
}

function startsFile(lines: string[], index: number): boolean {
  return !!lines[index]?.startsWith('--- ') && !!lines[index + 1]?.startsWith('+++ ');
}

function fileNamedBy(minus: string, plus: string): FilePatch {
  // `diff -N` marks a missing file by giving it the start of the epoch as its time.
  const side = (line: string): string =>
    /\s(1970-01-01|1969-12-31) \d\d:/.test(line) ? NO_FILE : nameIn(line.slice(4));
  const [before, after] = withoutPrefixes(side(minus), side(plus));
  if (after === NO_FILE) return { action: 'delete', path: before, hunks: [] };
  return { action: before === NO_FILE ? 'add' : 'update', path: after, hunks: [] };
}

function readGitHeader(file: FilePatch, line: string): void {
  if (line.startsWith('new file mode ')) file.action = 'add';
  if (line.startsWith('deleted file mode ')) file.action = 'delete';
  if (/^new (file )?mode /.test(line)) file.executable = line.endsWith('755');
  if (line.startsWith('rename from ')) file.path = nameIn(line.slice('rename from '.length));
  if (line.startsWith('rename to ')) file.moveTo = nameIn(line.slice('rename to '.length));
}

function endOfHunk(lines: string[], header: number): number {
  const counted = endByCounts(lines, header);
  if (counted !== undefined) return counted;
  let end = header + 1;
  while (continuesHunk(lines, end)) end++;
  while (lines[end - 1] === '') end--;
  return end;
}

function continuesHunk(lines: string[], index: number): boolean {
  const line = lines[index];
  if (line === undefined || startsFile(lines, index)) return false;
  return line.startsWith('\\') || hunkLineOf(line) !== undefined;
}

/** Counts that add up settle what the look of a line cannot, such as a removed line that starts with `-- `. */
function endByCounts(lines: string[], header: number): number | undefined {
  const numbers = HUNK_HEADER.exec(lines[header] as string);
  if (!numbers) return undefined;
  let before = Number(numbers[2] ?? 1);
  let after = Number(numbers[3] ?? 1);
  let end = header + 1;
  for (; before > 0 || after > 0 || lines[end]?.startsWith('\\'); end++) {
    const line = lines[end];
    if (line?.startsWith('\\')) continue;
    const kind = line === undefined ? undefined : hunkLineOf(line)?.kind;
    if (!kind) return undefined;
    if (kind !== '+') before--;
    if (kind !== '-') after--;
  }
  let next = end;
  while (lines[next]?.trim() === '') next++;
  const isSignature = lines[next] === '-- ' && /^\d/.test(lines[next + 1] ?? '');
  return before === 0 && after === 0 && (isSignature || !continuesHunk(lines, next)) ? end : undefined;
}

function readHunk(lines: string[], header: number, end: number): Hunk {
  const hunk: Hunk = { lines: [], anchors: [] };
  for (const line of lines.slice(header + 1, end)) {
    if (!line.startsWith('\\')) hunk.lines.push(hunkLineOf(line) as HunkLine);
    else Object.assign(hunk.lines.at(-1) ?? {}, { unterminated: true });
  }
  if (hunk.lines.length === 0) throw malformed(lines, end, UNMARKED_LINE);
  const start = HUNK_HEADER.exec(lines[header] as string)?.[1];
  // A hunk that only adds gives the line after which it goes.
  const onlyAdds = hunk.lines.every(({ kind }) => kind === '+');
  if (start) hunk.index = Math.max(0, Number(start) - (onlyAdds ? 0 : 1));
  return hunk;
}
