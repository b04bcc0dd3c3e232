import { type Mask, redact } from '../../kernel/audit/summary.ts';
import { endOf, oneLine, shortened } from '../../lib/wording.ts';

const LONGEST_LINE = 140;
const LONGEST_OUTPUT = 200;
/** More is redacted than is kept, so that a credential across the cut is still recognised. */
const OUTPUT_READ = 1000;

export function lineOf(text: string, mask: Mask): string {
  return shortened(oneLine(redact(text, mask)), LONGEST_LINE);
}

/** For output that the link has masked already. */
export function lastWordsOf(output: string): string | undefined {
  const clean = redact(endOf(output.trimEnd(), OUTPUT_READ), (text) => text);
  return endOf(oneLine(clean), LONGEST_OUTPUT) || undefined;
}
