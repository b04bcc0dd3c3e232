import type { BlockObjectRequest } from '@notionhq/client';
import { characterBoundary, joinSpans, MARKS, type Span } from '../markdown/document.ts';

export type RichText = Extract<BlockObjectRequest, { paragraph: unknown }>['paragraph']['rich_text'];

export const MAX_ITEMS = 100;
export const LONGEST_EQUATION = 1000;
const LONGEST_TEXT = 2000;
const LONGEST_URL = 2000;

/** Returns the address only if Notion accepts it, because one relative or malformed address fails a whole request. */
export function acceptedUrl(address: string, protocols = /^(https?|mailto|tel|ftp):$/): string | undefined {
  const url = URL.parse(address);
  if (!url || !protocols.test(url.protocol) || address.length > LONGEST_URL) return undefined;
  return /^[!-~]+$/.test(address) ? address : url.href;
}

/** Any number of items, each within Notion's limits. A link that Notion would refuse keeps its address as text. */
export function richText(spans: Span[]): RichText {
  const acceptable = spans.flatMap((span, index): Span[] => {
    const { link, kind, text } = span;
    const fitted = kind === 'equation' && text.length > LONGEST_EQUATION ? { ...span, kind: 'code' as const } : span;
    if (!link || acceptedUrl(link)) return [fitted];
    const spellsOut = spans[index + 1]?.link !== link && link !== text && !link.startsWith('#');
    return [{ ...fitted, link: undefined }, { text: spellsOut ? ` (${link})` : '' }];
  });
  return joinSpans(acceptable).flatMap((span): RichText => {
    const marks = [...MARKS.filter((mark) => span[mark]), ...(span.kind === 'code' ? ['code'] : [])];
    const style = marks.length > 0 && { annotations: Object.fromEntries(marks.map((mark) => [mark, true])) };
    if (span.kind === 'equation') return [{ type: 'equation', equation: { expression: span.text }, ...style }];
    const link = span.link ? { url: acceptedUrl(span.link) as string } : undefined;
    return pieces(span.text).map((content) => ({ type: 'text', text: { content, link }, ...style }));
  });
}

function pieces(text: string): string[] {
  const cut: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = characterBoundary(text, start + LONGEST_TEXT);
    cut.push(text.slice(start, end));
    start = end;
  }
  return cut;
}
