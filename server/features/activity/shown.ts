import { type Mask, summariseWith } from '../../kernel/audit/summary.ts';
import { redactCredentials } from '../../kernel/masking/credentials.ts';

const EXCERPT_HALF = 2000;
/** This much text past an excerpt is masked with it and then dropped, so that a secret across the cut is still found. */
const EXCERPT_MARGIN = 2000;
/** The feed shows these arguments, because a person who watches wants them. The audit log keeps only their size. */
const SHOWN_CONTENT = ['content', 'patch', 'script'];
const SHOWN_EDITS = 10;

type Input = Record<string, unknown>;

interface Edit {
  old_string: string;
  new_string: string;
}

function isEdit(value: unknown): value is Edit {
  const { old_string, new_string } = (value ?? {}) as Input;
  return typeof old_string === 'string' && typeof new_string === 'string';
}

export function excerpt(text: string, mask: Mask): string {
  if (text.length <= 2 * EXCERPT_HALF) return mask(text);
  const reach = EXCERPT_HALF + EXCERPT_MARGIN;
  // An ellipsis makes the mask look for the piece of a secret that is longer than the margin.
  const cut = text.length > reach ? '…' : '';
  const head = mask(text.slice(0, reach) + cut).slice(0, EXCERPT_HALF);
  const tail = mask(cut + text.slice(-reach)).slice(-EXCERPT_HALF);
  return `${head}\n[… ${text.length - 2 * EXCERPT_HALF} characters …]\n${tail}`;
}

/** A bounded copy of a call's input as it was written, without stored secrets. The input may be invalid. */
export function shownInput(input: Input, mask: Mask): Input {
  const shorten = (text: string): string => excerpt(text, mask);
  const shown = summariseWith(input, shorten) as Input;
  for (const name of SHOWN_CONTENT) if (typeof input[name] === 'string') shown[name] = shorten(input[name]);
  const { edits } = input;
  if (!Array.isArray(edits) || !edits.every(isEdit)) return shown;
  const first = edits.slice(0, SHOWN_EDITS).map((edit) => ({
    ...(summariseWith(edit, shorten) as Input),
    old_string: shorten(edit.old_string),
    new_string: shorten(edit.new_string),
  }));
  return { ...shown, edits: edits.length > SHOWN_EDITS ? [...first, `[${edits.length - SHOWN_EDITS} more]`] : first };
}

/** A copy of a JSON value without unmistakable credentials. An edit says so if its sides then look alike. */
export function withoutCredentials<Value>(value: Value): Value {
  if (typeof value === 'string') return redactCredentials(value) as Value;
  if (Array.isArray(value)) return value.map(withoutCredentials) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const clean = Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withoutCredentials(field)]));
  const hidesChange = isEdit(value) && value.old_string !== value.new_string && clean.old_string === clean.new_string;
  return (hidesChange ? { ...clean, note: 'The two sides differ in what is redacted.' } : clean) as Value;
}
