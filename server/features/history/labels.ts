import { redact } from '../../kernel/audit/summary.ts';
import type { Call } from '../../kernel/calls/call.ts';
import type { Masker } from '../../kernel/masking/masker.ts';

const SUBJECT_CHARACTERS = 100;

/**
 * What follows "Before" or "After" in an automatic checkpoint's label. Agents read labels, so `masker` is the
 * workspace's own.
 */
export function describeCall({ tool, input, subjects: { commands = [], paths = [] } }: Call, masker: Masker): string {
  // Text that is typed into a process is left out, because it may be a password.
  const command = input.command ? commands[0] : undefined;
  const subject = redact(command ?? paths.join(', '), (text) => masker.text(text)).trim();
  // Only the first line is kept, because later ones are often a file's content.
  const [line = ''] = subject.split(/[\r\n]/, 1);
  const shown = Array.from(line).slice(0, SUBJECT_CHARACTERS).join('');
  return `${command ? 'running' : tool.name} ${shown}${shown.length < subject.length ? '…' : ''}`.trim();
}
