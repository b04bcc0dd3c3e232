import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Alert, type Block, isListItem, type Span, textOf } from '../markdown/document.ts';
import { notionLanguage } from './languages.ts';
import { acceptedUrl, LONGEST_EQUATION, MAX_ITEMS, type RichText, richText } from './rich-text.ts';

/** So that a table's block and its first row, which go together, stay under a request's 500 KB. */
const LARGEST_BLOCK_BYTES = 400_000;
const LONGEST_LANGUAGE = 200;
const CALLOUTS: Record<Alert, [emoji: string, color: string]> = {
  note: ['ℹ️', 'blue_background'],
  tip: ['💡', 'green_background'],
  important: ['❗', 'purple_background'],
  warning: ['⚠️', 'yellow_background'],
  caution: ['🛑', 'red_background'],
};

/** A block as the API takes it, within the limits on a single block. */
export interface Draft {
  type: string;
  fields: object;
  children: Draft[];
  /** Of the block as JSON, without its children. */
  bytes: number;
  line?: number;
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function draft({ line }: Block, type: string, fields: object, children: Draft[] = []): Draft {
  return { type, fields, children, line, bytes: bytesOf({ type, [type]: { ...fields, children: [] } }) + 1 };
}

/** Throws for a block that cannot be made to fit, so that the error comes before anything is written. */
export function draftBlocks(blocks: Block[], notes: string[]): Draft[] {
  return blocks.flatMap((block) => draftBlock(block, notes));
}

function draftBlock(block: Block, notes: string[]): Draft[] {
  const { type, spans, line } = block;
  switch (type) {
    case 'divider':
      return [draft(block, type, {})];
    case 'equation':
      if (textOf(spans).length <= LONGEST_EQUATION) return [draft(block, type, { expression: textOf(spans) })];
      notes.push(`Line ${line}: Notion takes ${LONGEST_EQUATION} characters in an equation, so this one is code.`);
      return draftBlock({ ...block, type: 'code', language: 'latex' }, notes);
    case 'code': {
      const { language: typed = '' } = block;
      const language = notionLanguage(typed);
      const setup = language
        ? { language }
        : { language: 'plain text', caption: unsplitRichText(block, [{ text: typed.slice(0, LONGEST_LANGUAGE) }]) };
      return runsOf(richText(spans)).map((run) => draft(block, type, { rich_text: run, ...setup }));
    }
    case 'table': {
      const width = block.children[0]?.cells?.length ?? 1;
      if (width > MAX_ITEMS) throw tooLarge(block, `the table has more than ${MAX_ITEMS} columns`);
      return [draft(block, type, { table_width: width, has_column_header: true }, draftBlocks(block.children, notes))];
    }
    case 'table_row': {
      const row = draft(block, type, { cells: block.cells?.map((cell) => unsplitRichText(block, cell)) });
      if (row.bytes > LARGEST_BLOCK_BYTES) throw tooLarge(block, 'the row is longer than Notion takes');
      return [row];
    }
    case 'image':
    case 'file':
      return draftMedia(block, notes);
    default: {
      const [first, ...more] = runsOf(richText(spans));
      const nestsRest = isListItem(block) || type === 'quote';
      const rest = more.map((run) => draft(block, nestsRest ? 'paragraph' : type, { rich_text: run }));
      const fields = { rich_text: first, checked: block.checked };
      if (!nestsRest) return [draft(block, type, fields), ...rest];
      const children = [...rest, ...draftBlocks(block.children, notes)];
      if (!block.alert) return [draft(block, type, fields, children)];
      const [emoji, color] = CALLOUTS[block.alert];
      return [draft(block, 'callout', { ...fields, icon: { type: 'emoji', emoji }, color }, children)];
    }
  }
}

function draftMedia(block: Block, notes: string[]): Draft[] {
  const { upload, source = '', spans, line } = block;
  const caption = unsplitRichText(block, spans);
  if (upload) {
    const name = upload.type === 'file' ? upload.name : undefined;
    return [draft(block, upload.type, { type: 'file_upload', file_upload: { id: upload.id }, caption, name })];
  }
  const url = acceptedUrl(source, /^https?:$/);
  if (url) return [draft(block, block.type, { type: 'external', external: { url }, caption })];
  notes.push(`Line ${line}: Notion cannot fetch this image, so it is text. notion_publish uploads a file's images.`);
  return draftBlock({ ...block, type: 'paragraph', spans: [{ text: `![${textOf(spans)}](${source})` }] }, notes);
}

/** Splits text that is too long for one block into runs, one for each block. */
function runsOf(items: RichText): RichText[] {
  const runs: RichText[] = [[]];
  let bytes = 0;
  for (const item of items) {
    bytes += bytesOf(item);
    if (runs.at(-1)?.length === MAX_ITEMS || bytes > LARGEST_BLOCK_BYTES) {
      runs.push([]);
      bytes = bytesOf(item);
    }
    runs.at(-1)?.push(item);
  }
  return runs;
}

/** A cell, caption or title cannot be split, so one with too many styles loses them. */
function unsplitRichText(block: Block, spans: Span[]): RichText {
  const styled = richText(spans);
  const [run = [], ...more] = runsOf(styled.length <= MAX_ITEMS ? styled : richText([{ text: textOf(spans) }]));
  if (more.length > 0) throw tooLarge(block, 'a cell or caption is longer than Notion takes');
  return run;
}

function tooLarge({ line }: Block, problem: string): BerthError {
  return new BerthError(
    'E_TOO_LARGE',
    `Line ${line}: ${problem}. Nothing was written; split it or attach it as a file.`,
  );
}
