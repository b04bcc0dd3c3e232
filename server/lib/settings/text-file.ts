import { readFileSync, statSync } from 'node:fs';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../operator-error.ts';

const LARGEST_BYTES = 1024 * 1024;

/** A settings file's text, without its BOM and with `\n` for every line ending. Undefined if there is no such file. */
export function readSettingsFile(file: string): string | undefined {
  try {
    if (statSync(file).size > LARGEST_BYTES) throw new OperatorError(`${file}: a settings file may hold 1 MB.`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const code = errnoOf(error);
    if (code === 'ENOENT') return undefined;
    if (error instanceof OperatorError) throw error;
    if (error instanceof TypeError) throw new OperatorError(`${file}: this is not UTF-8 text. Save it as UTF-8.`);
    throw new OperatorError(`${file}: cannot be read (${code}). It must be a file that this user may read.`);
  }
}
