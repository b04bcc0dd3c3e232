import { unescape as unescapeUrl } from 'node:querystring';
import {
  type BlockObjectResponse,
  isFullBlock,
  iteratePaginatedAPI,
  type RichTextItemResponse,
} from '@notionhq/client';
import type { Notion } from '../api/client.ts';
import { unlessHidden } from '../api/failures.ts';
import { plainTextOf } from '../api/locate.ts';
import { urlOf } from '../ids.ts';
import { type Block, block, joinSpans, type Span } from '../markdown/document.ts';

/** Block types that only lay out their children. */
const CONTAINERS = ['column_list', 'column', 'synced_block', 'tab', 'breadcrumb', 'table_of_contents'];

/** A page's blocks at every depth. Pages and databases within it become links. */
export async function readBlocks(notion: Notion, pageId: string): Promise<Block[]> {
  let count = 0;

  async function childrenOf(id: string, ancestors: string[]): Promise<Block[]> {
    const groups: Block[][] = [];
    for await (const found of iteratePaginatedAPI(notion.blocks.children.list, { block_id: id, page_size: 100 })) {
      notion.watcher.progress(`Read ${++count} blocks.`);
      if (!isFullBlock(found)) {
        groups.push([unreadable(found.id, 'block')]);
        continue;
      }
      const holder = (found.type === 'synced_block' && found.synced_block.synced_from?.block_id) || found.id;
      const descends = found.has_children && !found.type.startsWith('child_') && !ancestors.includes(holder);
      const children = descends ? await childrenOf(holder, [...ancestors, holder]).catch(unlessHidden) : [];
      const inner = children ?? [unreadable(holder, 'block that is not shared')];
      if (CONTAINERS.includes(found.type)) groups.push(inner);
      else {
        const converted = convert(found);
        const origin = { id: found.id, type: found.type, hostsFile: hostedAddress(found) !== undefined };
        groups.push([{ ...converted, origin, children: [...converted.children, ...inner] }]);
      }
    }
    return groups.flat();
  }

  return childrenOf(pageId, []);
}

type Media = Extract<BlockObjectResponse, { type: 'image' }>['image'] & { name?: string };

function mediaOf(found: BlockObjectResponse): Media | undefined {
  const isMedia = ['image', 'video', 'audio', 'pdf', 'file'].includes(found.type);
  return isMedia ? (found as unknown as Record<string, Media>)[found.type] : undefined;
}

/** The address, good for an hour, of a file that Notion holds. */
export function hostedAddress(found: BlockObjectResponse): string | undefined {
  const media = mediaOf(found);
  return media?.type === 'file' ? media.file.url : undefined;
}

export function fileNameIn(address: string): string {
  return unescapeUrl(URL.parse(address)?.pathname.split('/').at(-1) ?? '');
}

function convert(found: BlockObjectResponse): Block {
  const media = mediaOf(found);
  if (media) {
    const source = (media.type === 'file' ? media.file.url : media.external?.url) ?? '';
    const caption = spansOf(media.caption);
    if (found.type === 'image') return block('image', caption, { source });
    const name = [{ text: media.name || fileNameIn(source) || found.type }];
    return block('file', caption.length > 0 ? caption : name, { source });
  }
  const fields = (found as unknown as Record<string, { rich_text?: RichTextItemResponse[] }>)[found.type];
  const spans = spansOf(fields?.rich_text ?? []);
  switch (found.type) {
    case 'paragraph':
    case 'heading_1':
    case 'heading_2':
    case 'heading_3':
    case 'heading_4':
    case 'bulleted_list_item':
    case 'quote':
    case 'divider':
    case 'table':
      return block(found.type, spans);
    case 'numbered_list_item':
      return block(found.type, spans, { start: found.numbered_list_item.list_start_index });
    case 'to_do':
      return block(found.type, spans, { checked: found.to_do.checked });
    case 'toggle':
    case 'template':
      return block('bulleted_list_item', spans);
    case 'callout': {
      const { icon } = found.callout;
      return block('quote', icon?.type === 'emoji' ? [{ text: `${icon.emoji} ` }, ...spans] : spans);
    }
    case 'code':
      return code(spans, found.code.language, found.code.caption);
    case 'equation':
      return block(found.type, [{ text: found.equation.expression }]);
    case 'table_row':
      return block(found.type, [], { cells: found.table_row.cells.map(spansOf) });
    case 'child_page':
      return link(found.child_page.title || 'Untitled', urlOf(found.id));
    case 'child_database':
      return link(found.child_database.title || 'Untitled database', urlOf(found.id));
    case 'link_to_page': {
      const target = found.link_to_page;
      return link('', urlOf((target as Record<string, string>)[target.type] ?? found.id));
    }
    case 'bookmark':
      return link(plainTextOf(found.bookmark.caption), found.bookmark.url);
    case 'embed':
      return link(plainTextOf(found.embed.caption), found.embed.url);
    case 'link_preview':
      return link('', found.link_preview.url);
    case 'transcription':
      return block('paragraph', spansOf(found.transcription.title ?? []));
    case 'meeting_notes':
      return block('paragraph', spansOf(found.meeting_notes.title ?? []));
    default:
      return unreadable(found.id, (found.type === 'unsupported' && found.unsupported.block_type) || 'block');
  }
}

/** A language that Notion lacks is written as the caption of plain text. */
function code(spans: Span[], language: string, caption: RichTextItemResponse[]): Block {
  const isPlain = language === 'plain text';
  const label = plainTextOf(caption);
  if (isPlain && /^[\w+#.-]*$/.test(label)) return block('code', spans, { language: label });
  const children = label ? [block('paragraph', spansOf(caption))] : [];
  return block('code', spans, { language: isPlain ? '' : language.replaceAll(' ', '-'), children });
}

function link(text: string, address: string): Block {
  return block('paragraph', [{ text: text || address, link: address }]);
}

function unreadable(id: string, kind: string): Block {
  return link(`Notion's API does not show this ${kind}`, urlOf(id));
}

function spansOf(items: RichTextItemResponse[]): Span[] {
  return joinSpans(
    items.map(({ type, plain_text, href, annotations: { bold, italic, strikethrough, underline, code } }) => ({
      text: plain_text,
      kind: type === 'equation' ? 'equation' : code ? 'code' : undefined,
      // A link within Notion comes as a path.
      link: href?.replace(/^\/(?!\/)/, 'https://www.notion.so/'),
      bold,
      italic,
      strikethrough,
      underline,
    })),
  );
}
