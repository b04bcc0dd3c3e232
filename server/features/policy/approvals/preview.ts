import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Mask, redact, summarise } from '../../../kernel/audit/summary.ts';
import type { CallPreview } from '../../../kernel/tools/traits.ts';
import type { Approvable } from './approvable.ts';

export const previewSchema = z.object({ kind: z.enum(['command', 'diff', 'text']), text: z.string() });
/** Spells out characters that would hide or reorder what a person reads. */
export function visible(text: string): string {
  return text.replace(
    /(?!\r\n|[\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function describeInput(input: object): string {
  return visible(JSON.stringify(input, null, 2));
}

/** Any command that can run is shorter. */
const LONGEST_SHOWN_TEXT = 128 * 1024;
const MOST_SHOWN_INPUT = 1024 * 1024;
/** Shortening a text by less than its notice takes would save nothing. */
const NOTICE_CHARACTERS = 100;

/** The start of a long text, and a notice. The ellipsis tells masking where a secret may have been cut. */
export function shortened(text: string, most = LONGEST_SHOWN_TEXT): string {
  if (text.length <= most + NOTICE_CHARACTERS) return text;
  return `${text.slice(0, most)}…\n[${text.length - most} more characters are not shown. Allowing the call allows them too.]`;
}

/** A call's input within a bound. Only its longest texts are shortened, so that bulk cannot push anything out of sight. */
export function shownInput(input: Approvable['input']): Approvable['input'] {
  const lengths: number[] = [];
  mapTexts(input, (text) => {
    lengths.push(text.length);
    return text;
  });
  let most = LONGEST_SHOWN_TEXT;
  while (lengths.reduce((sum, length) => sum + Math.min(length, most), 0) > MOST_SHOWN_INPUT) most >>= 1;
  return mapTexts(input, (text) => shortened(text, most)) as Approvable['input'];
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [change(key), mapTexts(field, change)]));
}

/** A call in a line or so, for lists and messages that leave the server. */
export function summaryOf({ input, subjects: { commands = [], paths = [] } }: Approvable, mask: Mask): string {
  // Text that is typed into a process is left out, because it may be a password.
  const named = commands.length > 0 ? (input.command ? commands : []) : paths;
  const summary = named.length > 0 ? redact(named.join(', '), mask) : JSON.stringify(summarise(input, mask));
  return visible(summary.slice(0, 2100));
}

/** The readable form of a call. A diff is of the file as it is now; the input is what runs. */
export async function previewOf(call: Approvable): Promise<CallPreview | undefined> {
  const { tool, input, subjects, workspace } = call;
  if (subjects.commands?.length) return { kind: 'command', text: subjects.commands.join('\n') };
  try {
    return workspace && (await tool.preview?.(input, { workspace, signal: call.task.signal }));
  } catch (error) {
    if (error instanceof BerthError) return { kind: 'text', text: `No diff can be shown. ${error.message}` };
    throw error;
  }
}
