import { stripVTControlCharacters } from 'node:util';
import { BerthError } from '../../protocol/errors.ts';
import { formatOfText } from '../files/text/encoding.ts';
import { toLf } from '../files/text/lines.ts';
import { documentOf, type PagedDocument, paginate } from './pages.ts';

type Lines = string | string[];

interface Output {
  text?: Lines;
  data?: Record<string, Lines>;
  ename?: string;
  evalue?: string;
  traceback?: string[];
}

interface Cell {
  cell_type: string;
  source: Lines;
  execution_count?: number | null;
  outputs?: Output[];
}

const TEXT_TYPES = ['text/markdown', 'text/plain', 'text/html'];

const joined = (lines: Lines = ''): string => toLf([lines].flat().join('')).trimEnd();

export async function openNotebook(bytes: Buffer, name: string): Promise<PagedDocument> {
  const { cells }: { cells?: Cell[] } = JSON.parse((await formatOfText(bytes, undefined, name)).decodeFile(bytes));
  if (!Array.isArray(cells)) {
    throw new BerthError('E_UNSUPPORTED', `${name} is not a notebook of format 4. read_text_file shows it as it is.`);
  }
  return documentOf('notebook', paginate(cells.map(describeCell).join('\n\n') || '[This notebook has no cells.]'));
}

function describeCell({ cell_type, source, execution_count, outputs = [] }: Cell, index: number): string {
  const head = `[cell ${index + 1}: ${cell_type}${execution_count ? `, run ${execution_count}` : ''}]`;
  return [head, joined(source), ...outputs.map((output) => `[output]\n${describeOutput(output)}`)].join('\n');
}

function describeOutput({ text, data = {}, ename, evalue, traceback }: Output): string {
  if (ename) return stripVTControlCharacters(traceback?.join('\n') || `${ename}: ${evalue}`);
  const textType = TEXT_TYPES.find((type) => type in data);
  const others = Object.keys(data).filter((type) => !TEXT_TYPES.includes(type));
  const parts = [joined(textType ? data[textType] : text), ...others.map((type) => `[${type}, not shown]`)];
  return stripVTControlCharacters(parts.filter(Boolean).join('\n'));
}
