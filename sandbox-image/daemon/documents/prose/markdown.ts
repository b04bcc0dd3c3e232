import type { Block, Document, Inline, List, Table } from '@firecrawl/anydoc-wasm';
import { joinMarks, marker } from '../markers.ts';
import { tableRow } from '../table-row.ts';

const DELIMITERS = { strike: '~~', bold: '**', italic: '_' } as const;
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

/** Nothing is escaped, because the text is for reading and quoting, not for rendering again. */
export function markdownOf({ blocks, notes }: Pick<Document, 'blocks' | 'notes'>): string {
  const footnotes = notes.map((note) => `[^${note.id}]: ${blocksText(note.blocks)}`);
  return [blocksText(blocks), ...footnotes].join('\n\n');
}

function blocksText(blocks: Block[] = [], separator = '\n\n'): string {
  return blocks.map(blockText).filter(Boolean).join(separator);
}

function blockText({ kind, level = 1, content, list, table, blocks, text }: Block): string {
  switch (kind) {
    case 'heading':
      return `${'#'.repeat(level)} ${inlineText(content).trim()}`;
    case 'paragraph':
      return inlineText(content).trim();
    case 'list':
      return listText(list as List);
    case 'table':
      return tableText(table as Table);
    case 'blockQuote':
      return blocksText(blocks).replace(/^/gm, '> ');
    case 'codeBlock':
      return `\`\`\`\n${text}\n\`\`\``;
    case 'math':
      return `$$${text}$$`;
    case 'rule':
      return '---';
  }
}

function listText({ marker: kind, start, items }: List): string {
  const lines = items.map(({ blocks, markerLabel }, index) => {
    const label = kind === 'bullet' ? '-' : (markerLabel ?? `${ordinal(kind, start + index)}.`);
    return `${label} ${blocksText(blocks, '\n').replaceAll('\n', `\n${' '.repeat(label.length + 1)}`)}`;
  });
  return lines.join('\n');
}

function ordinal(kind: List['marker'], number: number): string {
  if (kind === 'decimal' || number < 1 || number > 4000) return `${number}`;
  let text = '';
  if (kind.endsWith('Alpha')) text = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  else {
    let left = number;
    for (const [letters, value] of Object.entries(ROMAN)) {
      text += letters.repeat(Math.floor(left / value));
      left %= value;
    }
  }
  return kind.startsWith('upper') ? text.toUpperCase() : text;
}

/** A merged cell stands in its first place and leaves the others empty, so that later cells keep their columns. */
function tableText({ grid }: Table): string {
  const [head = [], ...body] = grid.map((row) => row.map(({ cell }) => blocksText(cell?.blocks, '\n')));
  return [head, head.map(() => '---'), ...body].map(tableRow).join('\n');
}

/** Neighbours that share a style are wrapped together, one style at a time. */
function inlineText(inlines: Inline[] = [], styles = Object.keys(DELIMITERS) as (keyof typeof DELIMITERS)[]): string {
  const [style, ...others] = styles;
  if (!style) return joinMarks(inlines.map(pieceText).join(''));
  const runs: Inline[][] = [];
  for (const inline of inlines) {
    const run = runs.at(-1);
    if (run && !run[0]?.style?.[style] === !inline.style?.[style]) run.push(inline);
    else runs.push([inline]);
  }
  const parts = runs.map((run) => {
    const text = inlineText(run, others);
    const core = text.trim();
    const delimiter = run[0]?.style?.[style] && core ? DELIMITERS[style] : '';
    return delimiter ? text.replace(core, () => delimiter + core + delimiter) : text;
  });
  return parts.join('');
}

function pieceText({ kind, text = '', content, target, alt, noteId, checked }: Inline): string {
  switch (kind) {
    case 'text':
      return text;
    case 'link':
      return target?.kind === 'anchor' ? inlineText(content) : `[${inlineText(content)}](${target?.value})`;
    case 'image':
      return marker('image', alt);
    case 'noteRef':
      return `[^${noteId}]`;
    case 'lineBreak':
      return '\n';
    case 'math':
      return `$${text}$`;
    case 'checkbox':
      return checked ? '[x] ' : '[ ] ';
    case 'anchor':
      return '';
  }
}
