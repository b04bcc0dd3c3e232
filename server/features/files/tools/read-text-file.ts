import { z } from 'zod';
import type { fileOperations } from '../../../../sandbox-image/protocol/files.ts';
import type { OutputOf } from '../../../../sandbox-image/protocol/operation.ts';
import { encoding, path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { noteLine, withNote } from '../../../lib/wording.ts';

type Page = OutputOf<(typeof fileOperations)['files.readText']>;

const position = z.int().min(1).optional();

export const readTextFile = workspaceTool({
  name: 'read_text_file',
  title: 'Read file',
  group: 'files',
  description:
    'Reads a text file of any size, about 30,000 characters a call. Lines count from 1; tail gives the last N.',
  annotations: READS,
  input: { path, start_line: position, end_line: position, start_column: position, tail: position, encoding },
  subjects: pathSubject,
  async run({ start_line, end_line, start_column, ...rest }, context) {
    const { path, tail, encoding } = rest;
    const input = { path, tail, encoding, startLine: start_line, endLine: end_line, startColumn: start_column };
    const page = await context.workspace.call('files.readText', input, { signal: context.signal });
    return withNote(page, noteFor(page));
  },
  render: (page) => `[${heading(page)}]\n${page.text}${noteLine(page.note)}`,
});

function heading(page: Page): string {
  const keyValues = [
    page.totalLines === 0 ? 'empty' : extent(page),
    page.startColumn && `from column ${page.startColumn}`,
    page.lineEnding === 'crlf' && 'CRLF',
    page.lineEnding === 'mixed' && 'mixed line endings',
    page.encoding !== 'utf-8' && page.encoding,
    page.hasBOM && 'BOM',
    page.totalLines !== 0 && !page.hasTrailingNewline && 'no final newline',
    page.sha256 && `sha256 ${page.sha256}`,
  ];
  return `${page.path}: ${keyValues.filter(Boolean).join(', ')}`;
}

function extent({ startLine, endLine, totalLines, size }: Page): string {
  const lines = startLine === undefined ? 'the last lines' : `lines ${startLine}-${endLine}`;
  return `${lines} of ${totalLines ?? `a file of ${size} bytes`}`;
}

function noteFor({ path, truncated, nextLine, nextColumn }: Page): string {
  const column = nextColumn ? `, start_column: ${nextColumn}` : '';
  const rest = nextLine ? `start_line: ${nextLine}${column} reads on` : 'start_line reads what comes before this';
  const notes = [
    truncated && `Truncated: ${rest}.`,
    /\.ipynb$/i.test(path) && "This is the notebook's JSON; read_document gives its cells and outputs.",
  ];
  return notes.filter(Boolean).join(' ');
}
