import type { MarkdownIt } from 'markdown-it';
import { type Block, block, HEADINGS, type Span } from '../markdown/document.ts';
import { parseSpans } from '../markdown/inline.ts';
import { createParser } from '../markdown/syntax.ts';

class Unclear extends Error {}

const STYLING = /<\/?(?:colgroup|col)\b[^<>]*>|<empty-block\/>| \{(?:\w+="\w+" ?)+\}$/g;
/** Matches Notion's own tags, and characters that are text to Notion but markup to a CommonMark parser. */
const FOREIGN = /<(?!br>)|(?<![\p{L}\p{N}])_|&#?\w+;|!\[/u;

/**
 * Reads the dialect of Notion's Markdown endpoint: a block a line, children under tabs, tables as tags.
 * Gives undefined at the first thing that it cannot read for certain, such as a mention or an `<unknown>` block.
 */
export function readEnhancedMarkdown(markdown: string): Block[] | undefined {
  try {
    return new LineReader(markdown.split('\n').reverse(), createParser()).blocks(0);
  } catch (error) {
    if (error instanceof Unclear) return undefined;
    throw error;
  }
}

class LineReader {
  constructor(
    /** In reverse order, so that the next line is at the end. */
    private readonly lines: string[],
    private readonly parser: MarkdownIt,
  ) {}

  blocks(depth: number): Block[] {
    const blocks: Block[] = [];
    for (let line = this.lines.at(-1); line !== undefined; line = this.lines.at(-1)) {
      const indent = line.search(/[^\t]|$/);
      if (line && indent < depth) break;
      if (indent > depth) throw new Unclear();
      this.lines.pop();
      if (!line) continue;
      const read = this.block(line.slice(depth).replace(STYLING, ''), depth);
      blocks.push({ ...read, children: [...read.children, ...this.blocks(depth + 1)] });
    }
    return blocks;
  }

  private block(line: string, depth: number): Block {
    if (line === '---') return block('divider');
    if (line === '$$') return block('equation', this.literal('$$', depth));
    if (/^<table[ >]/.test(line)) return this.table();
    const [, fence, language = ''] = /^(`{3,})([^`]*)$/.exec(line) ?? [];
    if (fence) return block('code', this.literal(fence, depth), { language: language.replace('plain text', '') });
    const [, caption, source] = /^!\[([^\]]*)\]\((\S+)\)$/.exec(line) ?? [];
    if (source) return block('image', this.spans(caption ?? ''), { source });
    const [marker = ''] = /^(#{1,4}|- \[[ x]\]|-|\d+\.|>)( |$)/.exec(line) ?? [];
    const spans = this.spans(line.slice(marker.length));
    if (marker.startsWith('#')) return block(HEADINGS[marker.trim().length - 1] ?? 'heading_4', spans);
    if (marker.startsWith('- [')) return block('to_do', spans, { checked: marker.includes('x') });
    if (marker.startsWith('-')) return block('bulleted_list_item', spans);
    if (marker.startsWith('>')) return block('quote', spans);
    if (!marker) return block('paragraph', spans);
    return block('numbered_list_item', spans, marker.startsWith('1.') ? {} : { start: Number.parseInt(marker, 10) });
  }

  /** How nested code is indented, and how a fence inside code is told from its end, is not specified. */
  private literal(closing: string, depth: number): Span[] {
    const body = this.until((line) => line === closing);
    if (depth > 0 || body.length === 0 || body.some((line) => line.startsWith(closing))) throw new Unclear();
    return [{ text: body.join('\n') }];
  }

  private table(): Block {
    const rows: Span[][][] = [];
    for (const line of this.until((each) => each.trim() === '</table>')) {
      const tag = line.trim().replace(STYLING, '');
      const cell = /^<td(?: color="\w+")?>(.*)<\/td>$/.exec(tag)?.[1];
      if (/^<tr( color="\w+")?>$/.test(tag)) rows.push([]);
      else if (cell !== undefined) rows.at(-1)?.push(this.spans(cell));
      else if (tag && tag !== '</tr>') throw new Unclear();
    }
    return block('table', [], { children: rows.map((cells) => block('table_row', [], { cells })) });
  }

  private until(isLast: (line: string) => boolean): string[] {
    const taken: string[] = [];
    for (let line = this.lines.pop(); line !== undefined; line = this.lines.pop()) {
      if (isLast(line)) return taken;
      taken.push(line);
    }
    throw new Unclear();
  }

  private spans(text: string): Span[] {
    if (FOREIGN.test(text.replace(/\\.|`[^`]*`/g, ' '))) throw new Unclear();
    const spans = parseSpans(this.parser, text);
    // Notion escapes these in text, so any more than those are markup that the parser did not take as meant.
    const left = spans.flatMap((span) => (span.kind ? [] : (span.text.match(/[*~`$]/g) ?? [])));
    if (left.length !== (text.match(/\\[*~`$]/g) ?? []).length) throw new Unclear();
    return spans;
  }
}
