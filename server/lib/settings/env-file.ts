/**
 * `.env` as Docker Compose reads it, since both read the same file. The usual libraries skip a line that they cannot
 * read, cut a value at any `#`, and keep no line numbers.
 */

export interface Assignment {
  name: string;
  value: string;
  line: number;
  lastLine: number;
  /** In single quotes, where `$` means itself. */
  isLiteral: boolean;
}

export interface EnvFile {
  assignments: Assignment[];
  unreadable: { line: number; message: string }[];
}

const START = /^(?:export\s+)?([A-Za-z_][\w.-]*)\s*(?:=|:(?=\s))(.*)$/s;
const QUOTED = /^(?:"((?:[^"\\]|\\.)*)"|'([^']*)')(.*)$/s;
const VARIABLE = /\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::?-([^}$]*))?\}|\{)/g;
/** A token that was pasted alone and ends in `=`. */
const PASTED_SECRET = /^(?=.*[a-z])\S{24,}=$/;
const MAX_LINES_IN_A_VALUE = 200;

export function parseEnvFile(text: string): EnvFile {
  const file: EnvFile = { assignments: [], unreadable: [] };
  const lines = text.split('\n');
  for (let line = 1; line <= lines.length; line++) {
    const statement = (lines[line - 1] as string).trim();
    if (statement === '' || statement.startsWith('#')) continue;
    const [, name, rest = ''] = START.exec(statement) ?? [];
    if (name === undefined || (/^=?$/.test(rest) && PASTED_SECRET.test(statement))) {
      file.unreadable.push({ line, message: 'expected NAME=value, or a comment that starts with #' });
      continue;
    }
    const read = readValue(rest, lines.slice(line, line + MAX_LINES_IN_A_VALUE));
    if (typeof read === 'string') {
      file.unreadable.push({ line, message: `${name}: ${read}` });
      continue;
    }
    const { value, isLiteral, extraLines } = read;
    file.assignments.push({ name, value, isLiteral, line, lastLine: line + extraLines });
    line += extraLines;
  }
  return file;
}

/** The value, or what is wrong with it. */
function readValue(
  rest: string,
  following: string[],
): { value: string; isLiteral: boolean; extraLines: number } | string {
  let text = rest.trimStart();
  if (/^[“”‘’`]/.test(text)) return `expected plain quotes (" or ') or none`;
  if (!/^["']/.test(text)) return { value: rest.split(/\s#/)[0]?.trim() ?? '', isLiteral: false, extraLines: 0 };
  const quote = text[0] as string;
  let quoted = QUOTED.exec(text);
  let extraLines = 0;
  while (!quoted && extraLines < following.length) {
    const next = following[extraLines++] as string;
    text += `\n${next}`;
    if (next.includes(quote)) quoted = QUOTED.exec(text);
  }
  const [, double, single, after = ''] = quoted ?? [];
  const endsCleanly = /^\s*(#|$)/.test(after);
  if (!quoted || (extraLines > 0 && !endsCleanly)) return 'its opening quote is never closed';
  if (!endsCleanly) return 'expected nothing after the closing quote';
  const value = single ?? (double as string).replace(/\\(["\\$])/g, (_all, sign) => (sign === '$' ? '$$' : sign));
  return { value, isLiteral: single !== undefined, extraLines };
}

/** Fills in `$NAME`, `${NAME}` and `${NAME:-default}`. Undefined if one is not set, where Compose would leave a hole. */
export function expand(
  { value, isLiteral }: Assignment,
  lookUp: (name: string) => string | undefined,
): string | undefined {
  if (isLiteral) return value;
  let isComplete = true;
  const expanded = value.replace(VARIABLE, (_all, dollar, bare, braced, fallback) => {
    const found = dollar ?? (lookUp(bare ?? braced ?? '') || fallback);
    if (found === undefined) isComplete = false;
    return found ?? '';
  });
  return isComplete ? expanded : undefined;
}

/** A line that this reader and Compose both read back as `value`. */
export function formatAssignment(name: string, value: string): string {
  if (/^[\w@%+=:,./-]*$/.test(value)) return `${name}=${value}`;
  if (!/['\\]/.test(value)) return `${name}='${value}'`;
  return `${name}="${value.replace(/["\\$]/g, '\\$&')}"`;
}

/** The file with these values set, or unset where undefined. A replaced line stays as a comment. */
export function withAssignments(text: string, values: Record<string, string | undefined>): string {
  const lines = text.replace(/\n$/, '').split('\n');
  const missing = new Map(Object.entries(values).filter(([, value]) => value !== undefined));
  for (const assignment of parseEnvFile(text).assignments) {
    const { name, line, lastLine } = assignment;
    if (!Object.hasOwn(values, name)) continue;
    if (missing.has(name) && missing.get(name) === expand(assignment, () => undefined)) missing.delete(name);
    else for (let index = line - 1; index < lastLine; index++) lines[index] = `#${lines[index]}`;
  }
  return `${[...lines, ...[...missing].map(([name, value = '']) => formatAssignment(name, value))].join('\n')}\n`;
}
