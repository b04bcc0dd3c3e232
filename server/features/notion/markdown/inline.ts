import type { MarkdownIt, Token } from 'markdown-it';
import { type Block, block, joinSpans, type Mark, type Span, textOf } from './document.ts';

const MARK_TAGS = new Map<string, Mark>([
  ['strong', 'bold'],
  ['b', 'bold'],
  ['em', 'italic'],
  ['i', 'italic'],
  ['s', 'strikethrough'],
  ['del', 'strikethrough'],
  ['u', 'underline'],
]);

/** A run of text, or an image, which in Notion is a block of its own. */
export type Piece = Span[] | Block;

/** `softBreak` is what a line's end inside a paragraph stands for. HTML that has no match in Notion stays as text. */
export function readInline(parser: MarkdownIt, tokens: Token[], softBreak: string): Piece[] {
  const pieces: Piece[] = [];
  const depths: Record<Mark, number> = { bold: 0, italic: 0, strikethrough: 0, underline: 0 };
  let spans: Span[] = [];
  let style: Omit<Span, 'text'> = {};

  function mark(name: Mark, change: number): void {
    depths[name] = Math.max(0, depths[name] + change);
    style = { ...style, [name]: depths[name] > 0 || undefined };
  }

  function image(source: string, caption: string): void {
    pieces.push(joinSpans(spans), block('image', joinSpans([{ text: caption, link: style.link }]), { source }));
    spans = [];
  }

  function html(tag: string): void {
    const [, closing, name = ''] = /^<(\/?)(\w+)/.exec(tag.toLowerCase()) ?? [];
    const attribute = (key: string): string => {
      const [, ...values] = new RegExp(`\\s${key}=(?:"([^"]*)"|'([^']*)'|([^\\s>]+))`, 'i').exec(tag) ?? [];
      return parser.utils.unescapeAll(values.join(''));
    };
    const marked = MARK_TAGS.get(name);
    if (marked) mark(marked, closing ? -1 : 1);
    else if (name === 'br') spans.push({ ...style, text: '\n' });
    else if (name === 'img' && attribute('src')) image(attribute('src'), attribute('alt'));
    else if (!tag.startsWith('<!--')) spans.push({ ...style, text: tag });
  }

  for (const token of tokens) {
    const { type, content, tag, nesting } = token;
    const marked = MARK_TAGS.get(tag);
    if (marked) mark(marked, nesting);
    else if (tag === 'a') style = { ...style, link: String(token.attrGet('href') ?? '') || undefined };
    else if (type === 'html_inline') html(content);
    else if (type === 'image') {
      const caption = readInline(parser, token.children ?? [], ' ').map((each) => textOf(spansOf(each)));
      image(String(token.attrGet('src')), caption.join('') || String(token.attrGet('title') ?? ''));
    } else if (tag === 'br') spans.push({ ...style, text: type === 'softbreak' ? softBreak : '\n' });
    else if (type === 'code_inline') spans.push({ ...style, text: content, kind: 'code' });
    else if (type === 'equation') spans.push({ ...style, text: content, kind: 'equation' });
    else spans.push({ ...style, text: content });
  }
  return [...pieces, joinSpans(spans)];
}

/** The text of a piece. For an image, that is its caption. */
export function spansOf(piece: Piece): Span[] {
  return Array.isArray(piece) ? piece : piece.spans;
}

export function parseSpans(parser: MarkdownIt, text: string): Span[] {
  return readInline(parser, parser.parseInline(text, {})[0]?.children ?? [], '\n').flatMap(spansOf);
}
