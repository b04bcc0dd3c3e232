import { BerthError } from '../../protocol/errors.ts';
import type { Request } from '../handlers.ts';
import { LargeText } from './read-large-text.ts';
import { MAX_LOADED_BYTES, type RegularFile, sha256Of, withRegularFile } from './regular-file.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';
import { formatOfText, type TextFormat } from './text/encoding.ts';
import { countLines, lineEndingOf, skipLines, startOfLine } from './text/lines.ts';
import { lastLines, type Page, pageFrom, pastTheEnd, pastTheLine, type Range } from './text/page.ts';

type Input = FileInput<'files.readText'>;
type Output = FileOutput<'files.readText'>;

const HEAD_BYTES = 8192;

export function readText({ paths }: FileServices, input: Input, request: Request): Promise<Output> {
  const range = rangeOf(input);
  const path = paths.resolve(input.path);
  return withRegularFile(path, paths.display(path), (file) =>
    file.stats.size > MAX_LOADED_BYTES ? readPart(file, input, range, request.signal) : readWhole(file, input, range),
  );
}

function rangeOf({ startLine, startColumn, endLine, tail }: Input): Range {
  if (tail !== undefined && (startLine ?? startColumn ?? endLine) !== undefined) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      'tail cannot go with start_line, start_column or end_line. Pass one kind.',
    );
  }
  const range = { startLine: startLine ?? 1, startColumn: startColumn ?? 1, endLine: endLine ?? Infinity };
  if (range.endLine >= range.startLine) return range;
  throw new BerthError('E_INVALID_ARGUMENT', `end_line (${endLine}) is before start_line (${startLine}). Swap them.`);
}

async function readWhole(file: RegularFile, { encoding, tail }: Input, range: Range): Promise<Output> {
  const bytes = await file.readAll();
  const format = await formatOfText(bytes, encoding, file.name);
  const text = format.decodeFile(bytes);
  const totalLines = countLines(text);
  if (range.startLine > Math.max(totalLines, 1)) throw pastTheEnd(file.name, range.startLine, totalLines);
  return {
    ...factsOf(file, format),
    ...(tail === undefined ? pageOf(text, range, file.name) : tailOf(text, tail, totalLines)),
    totalLines,
    lineEnding: lineEndingOf(text),
    hasTrailingNewline: text.endsWith('\n'),
    size: bytes.length,
    sha256: sha256Of(bytes),
  };
}

function pageOf(text: string, range: Range, name: string): Page {
  const lineStart = skipLines(text, range.startLine - 1);
  const start = lineStart + range.startColumn - 1;
  if (start > lineStart && start >= skipLines(text, 1, lineStart)) throw pastTheLine(name, range);
  return pageFrom(text.slice(start), range);
}

function tailOf(text: string, count: number, totalLines: number): Page {
  const page = lastLines(text, count);
  const start = text.length - page.text.length;
  const skipped = start - startOfLine(text, start);
  return {
    ...page,
    startLine: totalLines - countLines(page.text) + 1,
    startColumn: skipped > 0 ? skipped + 1 : undefined,
    endLine: totalLines,
  };
}

async function readPart(file: RegularFile, input: Input, range: Range, signal: AbortSignal): Promise<Output> {
  const format = await formatOfText(await file.read(0, HEAD_BYTES), input.encoding, file.name);
  const large = new LargeText(file, format);
  const page = await (input.tail === undefined ? large.range(range, signal) : large.tail(input.tail));
  return {
    ...factsOf(file, format),
    ...page,
    lineEnding: lineEndingOf(page.text),
    hasTrailingNewline: await large.endsWithNewline(),
    size: file.stats.size,
  };
}

function factsOf(file: RegularFile, format: TextFormat): Pick<Output, 'path' | 'encoding' | 'hasBOM'> {
  return { path: file.name, encoding: format.encoding, hasBOM: format.bom.length > 0 };
}
