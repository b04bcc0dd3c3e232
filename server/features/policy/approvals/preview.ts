import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Mask, redact, summarise } from '../../../kernel/audit/summary.ts';
import type { Call } from '../../../kernel/calls/call.ts';
import type { CallPreview } from '../../../kernel/tools/traits.ts';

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

/** A call in a line or so, for lists and messages that leave the server. */
export function summaryOf({ input, subjects: { commands = [], paths = [] } }: Call, mask: Mask): string {
  // Text that is typed into a process is left out, because it may be a password.
  const named = commands.length > 0 ? (input.command ? commands : []) : paths;
  const summary = named.length > 0 ? redact(named.join(', '), mask) : JSON.stringify(summarise(input, mask));
  return visible(summary.slice(0, 2100));
}

/** The readable form of a call. A diff is of the file as it is now; the input is what runs. */
export async function previewOf(call: Call): Promise<CallPreview | undefined> {
  const { tool, input, subjects, workspace } = call;
  if (subjects.commands?.length) return { kind: 'command', text: subjects.commands.join('\n') };
  try {
    return workspace && (await tool.preview?.(input, { workspace, signal: call.task.signal }));
  } catch (error) {
    if (error instanceof BerthError) return { kind: 'text', text: `No diff can be shown. ${error.message}` };
    throw error;
  }
}
