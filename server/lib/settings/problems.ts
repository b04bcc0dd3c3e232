import type { z } from 'zod';
import { nearestName } from '../nearest-name.ts';
import { OperatorError } from '../operator-error.ts';

const MAX_SHOWN = 20;

/** Something wrong with one setting. It never holds the value, which may be a secret. */
interface Problem {
  path: PropertyKey[];
  message: string;
}

const KINDS: Record<string, string> = {
  object: 'indented `name: value` lines',
  record: 'indented `name: value` lines',
  array: 'a list',
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
};

export function unknownName(name: string, known: string[]): string {
  const sameCase = known.every((each) => each === each.toUpperCase()) ? name.toUpperCase() : name.toLowerCase();
  const nearest = nearestName(sameCase, known);
  return `there is no such setting.${nearest ? ` The nearest is ${nearest}.` : ''}`;
}

/** Parses `given`, or throws an error with one line for each problem, starting with the place that `locate` gives. */
export function checkSettings<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
  locate: (path: PropertyKey[]) => string,
): z.output<Schema> {
  // Known names are collected while parsing, because a finished zod issue does not say which schema raised it.
  const knownNames = new Map<string[], string[]>();
  const parsed = schema.safeParse(given, {
    error(issue) {
      if (issue.code === 'unrecognized_keys')
        knownNames.set(issue.keys, Object.keys((issue.inst as z.ZodObject).shape));
      if (issue.code === 'invalid_value') return `expected one of ${issue.values.join(', ')}`;
      if (issue.code !== 'invalid_type') return undefined;
      const lack = issue.input === undefined ? ', but it is missing' : issue.input === null ? ', but it is empty' : '';
      return `expected ${KINDS[issue.expected] ?? issue.expected}${lack}`;
    },
  });
  if (parsed.success) return parsed.data;
  return refuse(
    parsed.error.issues
      .flatMap((issue) => problemsOf(issue, knownNames))
      .map(({ path, message }) => [locate(path), dotted(path), message].filter(Boolean).join(': ')),
  );
}

export function refuse(lines: string[]): never {
  const distinct = [...new Set(lines)];
  const more = distinct.length > MAX_SHOWN ? [`… and ${distinct.length - MAX_SHOWN} more.`] : [];
  throw new OperatorError([...distinct.slice(0, MAX_SHOWN), ...more].join('\n'));
}

function problemsOf(issue: z.core.$ZodIssue, knownNames: Map<string[], string[]>): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: unknownName(key, knownNames.get(issue.keys) ?? []),
    }));
  }
  if (issue.code === 'invalid_key') return [{ path, message: `as a name, ${issue.issues[0]?.message}` }];
  if (issue.code === 'invalid_union' && issue.message === 'Invalid input') {
    // The alternative that got furthest into the value is the one that was meant.
    const meant = issue.errors.find((issues) => issues.some((each) => each.path.length > 0 || 'keys' in each));
    if (meant) return meant.flatMap((each) => problemsOf({ ...each, path: [...path, ...each.path] }, knownNames));
    return [{ path, message: issue.errors.map(([first]) => first?.message).join(', or ') || issue.message }];
  }
  return [{ path, message: issue.message }];
}

function dotted(path: PropertyKey[]): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
}
