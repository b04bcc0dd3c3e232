import type { MarkdownIt, Token } from 'markdown-it';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Block, block, HEADINGS, joinSpans, type Span, textOf } from './document.ts';
import { type Piece, readInline, spansOf } from './inline.ts';
import { createParser, MAX_NESTING_LEVEL } from './syntax.ts';

const LONGEST_MARKDOWN = 1_000_000;
// Tokens and address characters have their own limits, because a short document can expand: short rows are padded to
// their header's width, and one link's address can be used many times.
const MAX_TOKENS = 300_000;
const MAX_ADDRESS_CHARACTERS = 4_000_000;
const IMAGE_EXTENSION = /\.(bmp|gif|heic|jpe?g|png|svg|tiff?|webp)$/i;

export interface Parsed {
  blocks: Block[];
  /** What will not look in Notion as it was written. */
  notes: string[];
}

export function requireShortEnough(characters: number): void {
  if (characters <= LONGEST_MARKDOWN) return;
  throw new BerthError(
    'E_TOO_LARGE',
    `The Markdown has more than ${LONGEST_MARKDOWN} characters. Nothing was written; send it in parts.`,
  );
}

export function parseMarkdown(markdown: string, softBreak: ' ' | '\n'): Parsed {
  requireShortEnough(markdown.length);
  const reader = new BlockReader(markdown.replace(/^\uFEFF/, ''), softBreak);
  return { blocks: reader.blocks(), notes: reader.notes };
}

function tooComplex(): BerthError {
  return new BerthError(
    'E_TOO_LARGE',
    'The Markdown has too many blocks, cells, styles or links for one call. Nothing was written; send it in parts.',
  );
}

function boundedParser(): MarkdownIt {
  const parser = createParser();
  let tokens = 0;
  function counted(token: Token): Token {
    if (++tokens > MAX_TOKENS) throw tooComplex();
    return token;
  }
  parser.block.State = class extends parser.block.State {
    override push(type: string, tag: string, nesting: Token['nesting']): Token {
      return counted(super.push(type, tag, nesting));
    }
  };
  parser.inline.State = class extends parser.inline.State {
    override push(type: string, tag: string, nesting: Token['nesting']): Token {
      return counted(super.push(type, tag, nesting));
    }
  };
  return parser;
}

class BlockReader {
  readonly notes: string[] = [];
  private readonly parser = boundedParser();
  private readonly tokens: Token[];
  private readonly lines: string[];
  private position = 0;
  private addressCharacters = 0;

  constructor(
    markdown: string,
    private readonly softBreak: string,
  ) {
    this.tokens = this.parser.parse(markdown, {});
    this.lines = markdown.split(/\r\n?|\n/);
  }

  /** Up to the token that closes the current container, which is consumed. */
  blocks(): Block[] {
    const groups: Block[][] = [];
    for (let token = this.next(); token && token.nesting >= 0; token = this.next()) groups.push(this.read(token));
    return groups.flat();
  }

  private next(): Token | undefined {
    return this.tokens[this.position++];
  }

  private read(token: Token): Block[] {
    const line = (token.map?.[0] ?? 0) + 1;
    if (token.level >= MAX_NESTING_LEVEL - 2)
      throw new BerthError('E_TOO_LARGE', `Line ${line} is nested too deep. Nothing was written; flatten it.`);
    switch (token.type) {
      case 'paragraph_open':
        return this.textBlocks('paragraph', line);
      case 'heading_open':
        return this.textBlocks(HEADINGS[Number(token.tag[1]) - 1] ?? 'heading_4', line);
      case 'blockquote_open':
        return [this.container('quote', { line, ...token.meta })];
      case 'footnote_open': {
        const { spans, children } = this.container('paragraph', {});
        return [block('paragraph', joinSpans([{ text: `${token.content} ` }, ...spans]), { line }), ...children];
      }
      case 'list_item_open': {
        const kind = token.info ? 'numbered_list_item' : 'bulleted_list_item';
        return [this.container(token.meta ? 'to_do' : kind, { line, ...token.meta })];
      }
      case 'fence':
      case 'code_block': {
        const [language = ''] = /^(plain text|[^\s{},:]+)/i.exec(token.info.replace(/^[\s{.]+/, '')) ?? [];
        const spans = [{ text: token.content.replace(/\n$/, '') }];
        return [block(language === 'math' ? 'equation' : 'code', spans, { line, language })];
      }
      case 'equation':
        return [block('equation', [{ text: token.content }], { line })];
      case 'hr':
        return [block('divider', [], { line })];
      case 'table_open':
        return this.table(line);
      default:
        if (token.attrGet('start') !== null) this.notes.push(`Line ${line}: Notion numbers this list from 1.`);
        return this.blocks();
    }
  }

  /** The content of the element just opened. */
  private pieces(line: number): Piece[] {
    const inline = this.next();
    this.next();
    const pieces = readInline(this.parser, inline?.children ?? [], this.softBreak);
    for (const piece of pieces) if (!Array.isArray(piece)) this.addressCharacters += piece.source?.length ?? 0;
    for (const { link = '' } of pieces.flatMap(spansOf)) this.addressCharacters += link.length;
    if (this.addressCharacters > MAX_ADDRESS_CHARACTERS) throw tooComplex();
    return this.linkDoubtfulImages(pieces, line);
  }

  /** Notion may refuse a whole request for one image whose address does not name a type, as a badge's often does not. */
  private linkDoubtfulImages(pieces: Piece[], line: number): Piece[] {
    const kept: Piece[] = [];
    for (const piece of pieces) {
      const link = Array.isArray(piece) ? undefined : linkInsteadOf(piece);
      if (link) this.notes.push(`Line ${line}: an image whose address has no image extension is a link.`);
      const [last, next] = [kept.at(-1), link ? [link] : piece];
      if (Array.isArray(last) && Array.isArray(next)) for (const span of next) last.push(span);
      else kept.push(next);
    }
    return kept;
  }

  private textBlocks(type: Block['type'], line: number): Block[] {
    return this.pieces(line).flatMap((piece) => {
      if (!Array.isArray(piece)) return [{ ...piece, line }];
      return textOf(piece).trim() ? [block(type, trimmed(piece), { line })] : [];
    });
  }

  /** In Notion the first paragraph is the container's own text. */
  private container(type: Block['type'], fields: Partial<Block>): Block {
    const children = this.blocks();
    const spans = children[0]?.type === 'paragraph' ? children.shift()?.spans : [];
    return block(type, spans, { ...fields, children });
  }

  /** A cell cannot hold an image, so images follow the table. */
  private table(line: number): Block[] {
    const rows: Block[] = [];
    const images: Block[] = [];
    for (let token = this.next(); token && token.type !== 'table_close'; token = this.next()) {
      const row = rows.at(-1) as Required<Block>;
      if (token.type === 'tr_open') rows.push(block('table_row', [], { cells: [], line: (token.map?.[0] ?? 0) + 1 }));
      else if (token.type === 'tr_close') this.noteExtraCells(row);
      else if (token.type === 'th_open' || token.type === 'td_open') {
        const pieces = this.pieces(row.line);
        row.cells.push(joinSpans(pieces.flatMap(spansOf)));
        for (const piece of pieces) if (!Array.isArray(piece)) images.push({ ...piece, line: row.line });
      }
    }
    return [block('table', [], { line, children: rows }), ...images];
  }

  private noteExtraCells({ line, cells }: Required<Block>): void {
    const written = (this.lines[line - 1] ?? '').replace(/^[\s>]*([-*+] +|\d+[.)] +)?\|?/, '').split(/(?<!\\)\|/);
    if (written.slice(cells.length).some((cell) => cell.trim()))
      this.notes.push(`Line ${line}: cells past the header's ${cells.length} were left out. A | in a cell is \\|.`);
  }
}

/** An image that is itself a link keeps leading where it led. */
function linkInsteadOf({ source = '', spans }: Block): Span | undefined {
  const url = URL.parse(source);
  if (!url || !/^https?:$/.test(url.protocol) || IMAGE_EXTENSION.test(url.pathname)) return undefined;
  return { text: textOf(spans) || source, link: spans[0]?.link ?? source };
}

function trimmed(spans: Span[]): Span[] {
  const [first, last] = [spans[0], spans.at(-1)];
  if (first && !first.kind) first.text = first.text.trimStart();
  if (last && !last.kind) last.text = last.text.trimEnd();
  return joinSpans(spans);
}
