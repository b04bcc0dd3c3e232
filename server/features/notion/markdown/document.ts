/** The document model between Markdown and Notion. Both are read into it and written from it. */

export const MARKS = ['bold', 'italic', 'strikethrough', 'underline'] as const;
export type Mark = (typeof MARKS)[number];

export interface Span extends Partial<Record<Mark, boolean>> {
  text: string;
  kind?: 'code' | 'equation';
  link?: string;
}

export const HEADINGS = ['heading_1', 'heading_2', 'heading_3', 'heading_4'] as const;
const LIST_ITEMS = ['bulleted_list_item', 'numbered_list_item', 'to_do'] as const;
/** The kinds of GitHub's `> [!NOTE]`. */
export const ALERTS = ['note', 'tip', 'important', 'warning', 'caution'] as const;
export type Alert = (typeof ALERTS)[number];
export type MediaType = 'image' | 'video' | 'audio' | 'pdf' | 'file';

export interface Block {
  /** Notion's names. `file` stands for every attachment but an image. */
  type:
    | (typeof HEADINGS)[number]
    | (typeof LIST_ITEMS)[number]
    | 'paragraph'
    | 'quote'
    | 'code'
    | 'equation'
    | 'divider'
    | 'table'
    | 'table_row'
    | 'image'
    | 'file';
  /** Its text, or its caption. */
  spans: Span[];
  children: Block[];
  /** Where it starts in the Markdown that it was read from. */
  line?: number;
  checked?: boolean;
  /** Makes a quote a callout. */
  alert?: Alert;
  language?: string;
  cells?: Span[][];
  /** The number of a list's first item. */
  start?: number;
  /** The address or path of an image or file. */
  source?: string;
  /** Set once the file is uploaded to Notion. */
  upload?: Upload;
  /** The block that it was read from. `hostsFile` if `source` is one of Notion's expiring addresses. */
  origin?: { id: string; type: string; hostsFile?: boolean };
}

export interface Upload {
  id: string;
  type: MediaType;
  name: string;
}

export function block(type: Block['type'], spans: Span[] = [], fields: Partial<Block> = {}): Block {
  return { type, spans, children: [], ...fields };
}

export function isListItem({ type }: Block): boolean {
  return (LIST_ITEMS as readonly string[]).includes(type);
}

export function* walk(blocks: Block[], depth = 0): Generator<[Block, number]> {
  for (const each of blocks) {
    yield [each, depth];
    yield* walk(each.children, depth + 1);
  }
}

export function textOf(spans: Span[]): string {
  return spans.map(({ text }) => text).join('');
}

export function lineOf({ spans, cells }: Block): string {
  return cells ? cells.map(textOf).join('\t') : textOf(spans);
}

export function plainText(blocks: Block[]): string {
  return [...walk(blocks)]
    .map(([each]) => lineOf(each))
    .filter(Boolean)
    .join('\n');
}

/** Joins neighbours that look the same, and drops empty ones. */
export function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.filter(({ text }) => text)) {
    const last = joined.at(-1);
    const isLike = last && span.kind !== 'equation' && span.kind === last.kind && span.link === last.link;
    if (isLike && MARKS.every((mark) => !span[mark] === !last[mark])) last.text += span.text;
    else joined.push({ ...span });
  }
  return joined;
}

/** `position`, or the one before it if that would split a surrogate pair. */
export function characterBoundary(text: string, position: number): number {
  return (text.codePointAt(position - 1) ?? 0) > 0xffff ? position - 1 : position;
}
