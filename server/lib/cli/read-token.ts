import { createInterface } from 'node:readline';
import { OperatorError } from '../operator-error.ts';

/** Reads a line that is typed or piped in. It is not echoed, because the reader is given no output stream. */
export async function readToken(prompt: string): Promise<string> {
  const { isTTY } = process.stdin;
  if (isTTY) process.stderr.write(`${prompt} (not shown): `);
  const reader = createInterface({ input: process.stdin, terminal: isTTY });
  try {
    for await (const line of reader) if (line.trim()) return line;
    throw new OperatorError('No token was given. Type it, or pipe it in.');
  } finally {
    reader.close();
    if (isTTY) process.stderr.write('\n');
  }
}
