import { hideKeys } from '../access/keys.ts';

/** Arguments that carry a user's content, or that may be a typed password. Only their size is logged. */
const CONTENT_KEYS = new Set([
  'content',
  'stdin',
  'text',
  'body',
  'patch',
  'old_string',
  'new_string',
  'value',
  'script',
  'decisionDetails',
]);
/** Arguments whose names are worth logging and whose values are often credentials. */
const NAMES_ONLY_KEYS = new Set(['env', 'headers']);
const SECRET_KEY = /password|secret|token$/i;

const LONGEST_STRING = 2000;
const MAX_ITEMS = 20;
const MAX_DEPTH = 3;
/** Further long texts in lists and objects are given by size, since masking hundreds would hold up the server. */
const MOST_LONG_NESTED_TEXTS = 4;
const REDACTED = '[redacted]';

const CREDENTIAL_PATTERNS: [RegExp, string][] = [
  [/\b(Bearer|Basic)\s+[\w.~+/=-]{8,}/gi, `$1 ${REDACTED}`],
  [/(:\/\/)[^\s/@]{1,300}@/g, `$1${REDACTED}@`],
  [
    /((?:password|passwd|secret|token|api[_-]?key|access[_-]?key)[\w-]{0,30}["']?\s?[=:]\s?)("[^"]*"|'[^']*'|[^\s&;|"']+)/gi,
    `$1${REDACTED}`,
  ],
  [/(--(?:password|token|secret|api-key)\s+|\bcurl\b[^|;&]{0,300}\s(?:-u|--user)\s+)\S+/gi, `$1${REDACTED}`],
  [/\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|ntn_|secret_|npm_|berth_|AKIA|eyJ)[\w.-]{16,}/g, REDACTED],
  [/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*/g, REDACTED],
];

/** Takes stored secrets out of a text. */
export type Mask = (text: string) => string;

/** Takes out what looks like a credential. */
function redactPatterns(text: string): string {
  return CREDENTIAL_PATTERNS.reduce((clean, [pattern, replacement]) => clean.replace(pattern, replacement), text);
}

export function redact(text: string, mask: Mask): string {
  // The text is cut with a margin before masking, so that a huge one costs little. The ellipsis makes the mask look for
  // the start of a secret that is longer than the margin.
  const head = text.length > LONGEST_STRING * 3 ? `${text.slice(0, LONGEST_STRING * 3)}…` : text;
  const clean = hideKeys(redactPatterns(mask(head).slice(0, LONGEST_STRING * 2)));
  return text.length > LONGEST_STRING ? `${clean.slice(0, LONGEST_STRING)}… [${text.length} characters]` : clean;
}

/** A whole copy, with every text in it redacted. */
export function redactAll(value: object, mask: Mask): unknown {
  return JSON.parse(JSON.stringify(value), (_key, field) => (typeof field === 'string' ? redact(field, mask) : field));
}

/** A bounded copy of a call's input, without contents or credentials. */
export function summarise(value: unknown, mask: Mask): unknown {
  return summariseWith(value, (text) => redact(text, mask));
}

/** As `summarise`, but `clean` masks and shortens each text that is kept. */
export function summariseWith(value: unknown, clean: Mask): unknown {
  let nested = 0;
  const cleanWithinBudget: Clean = (text, depth) => {
    if (depth < 2 || text.length <= LONGEST_STRING) return clean(text);
    nested++;
    return nested <= MOST_LONG_NESTED_TEXTS ? clean(text) : `[${text.length} characters]`;
  };
  return summariseValue(value, cleanWithinBudget, 0);
}

type Clean = (text: string, depth: number) => string;

function summariseValue(value: unknown, clean: Clean, depth: number): unknown {
  if (typeof value === 'string') return clean(value, depth);
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return '[…]';
  // Nested collections get fewer items, or a call with many of many would make a huge entry.
  const most = depth < 2 ? MAX_ITEMS : 4;
  if (Array.isArray(value)) {
    const items = value.slice(0, most).map((item) => summariseValue(item, clean, depth + 1));
    return value.length > most ? [...items, `[${value.length - most} more]`] : items;
  }
  const fields = Object.entries(value).slice(0, most);
  return Object.fromEntries(
    fields.map(([key, field]) => [key.slice(0, 100), summariseField(key, field, clean, depth + 1)]),
  );
}

function summariseField(key: string, value: unknown, clean: Clean, depth: number): unknown {
  if (value === null || value === undefined) return value;
  if (SECRET_KEY.test(key)) return REDACTED;
  // A password in an address that stands alone can hold any character, an unescaped @ or / too.
  if (key.endsWith('_url') && typeof value === 'string') {
    return clean(value.replace(/^(\s*\w+:\/\/)?.*@/s, `$1${REDACTED}@`).replace(/\?.*/s, ''), depth);
  }
  if (CONTENT_KEYS.has(key)) return typeof value === 'string' ? `[${value.length} characters]` : REDACTED;
  if (NAMES_ONLY_KEYS.has(key))
    return typeof value === 'object' ? summariseValue(Object.keys(value), clean, depth) : REDACTED;
  return summariseValue(value, clean, depth);
}
