import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { acceptText, atMost, check, onlyKeys } from './protocol.ts';
import type { Uploads } from './uploads.ts';

export interface StoredBlock {
  id: string;
  type: string;
  fields: any;
  children: StoredBlock[];
}

const sdkTypes = createRequire(import.meta.url).resolve('@notionhq/client/build/src/api-endpoints/common.d.ts');
const LANGUAGES = /type LanguageRequest = (.*);/
  .exec(readFileSync(sdkTypes, 'utf8'))![1]!
  .split(' | ')
  .map((each) => JSON.parse(each));

const TEXT = ['rich_text', 'color', 'children'];
const MEDIA = ['type', 'external', 'file_upload', 'caption'];
const FIELDS: Record<string, string[]> = {
  paragraph: TEXT,
  heading_1: ['rich_text'],
  heading_2: ['rich_text'],
  heading_3: ['rich_text'],
  heading_4: ['rich_text'],
  bulleted_list_item: TEXT,
  numbered_list_item: TEXT,
  quote: TEXT,
  callout: [...TEXT, 'icon'],
  to_do: [...TEXT, 'checked'],
  code: ['rich_text', 'language', 'caption'],
  equation: ['expression'],
  divider: [],
  table: ['table_width', 'has_column_header', 'has_row_header', 'children'],
  table_row: ['cells'],
  image: MEDIA,
  video: MEDIA,
  audio: MEDIA,
  pdf: MEDIA,
  file: [...MEDIA, 'name'],
};

export function stored(type: string, fields: object = {}, children: StoredBlock[] = []): StoredBlock {
  return { id: randomUUID(), type, fields, children };
}

export function flatten(blocks: StoredBlock[]): StoredBlock[] {
  return blocks.flatMap((block) => [block, ...flatten(block.children)]);
}

/** Checks a request's children against the API's limits. */
export function acceptBlocks(children: any[], uploads: Uploads, parent?: StoredBlock) {
  function accept(path: string, requests: any[], depth: number, parent?: StoredBlock): StoredBlock[] {
    atMost(path, requests.length, 100);
    return requests.map((request, index) => {
      const { type } = request;
      const at = `${path}[${index}].${type}`;
      check(FIELDS[type] && request[type], `${at} should be defined`);
      onlyKeys(at, request[type], FIELDS[type]);
      const { children, ...fields } = request[type];
      check(!children || depth < 2, `${at}.children should be not present`);
      check((type === 'table_row') === (parent?.type === 'table'), `${at} is not allowed in this parent`);
      if (FIELDS[type].includes('rich_text')) fields.rich_text = acceptText(`${at}.rich_text`, fields.rich_text);
      if (FIELDS[type].includes('caption')) fields.caption = acceptText(`${at}.caption`, fields.caption ?? []);
      if (type === 'code') check(LANGUAGES.includes(fields.language), `${at}.language should be \`"abap"\`, …`);
      if (type === 'equation') atMost(`${at}.expression`, fields.expression.length, 1000);
      if (type === 'table') check(children?.length > 0, `${at}.children should be defined`);
      if (type === 'table_row') {
        check(fields.cells.length === parent?.fields.table_width, 'the number of cells must match the table width');
        fields.cells = fields.cells.map((cell: any[]) => acceptText(`${at}.cells`, cell));
      }
      if (fields.external) check(/^https?:\/\/\S{1,1992}$/.test(fields.external.url), `${at}.external.url is invalid`);
      if (fields.external && type === 'image')
        check(/\.\w+$/.test(new URL(fields.external.url).pathname), 'Invalid image url.');
      if (fields.file_upload) fields.hosted = uploads.attach(fields.file_upload.id, type);
      const block = stored(type, fields);
      block.children = accept(`${at}.children`, children ?? [], depth + 1, block);
      return block;
    });
  }
  const blocks = accept('body.children', children, 0, parent);
  atMost('body', flatten(blocks).length, 1000);
  return blocks;
}

export function blockResponse({ id, type, fields, children }: StoredBlock, uploads: Uploads) {
  const { hosted, file_upload: _upload, ...shown } = fields;
  const file = hosted && {
    type: 'file',
    file: { url: uploads.signedUrl(hosted), expiry_time: new Date().toISOString() },
  };
  return {
    object: 'block',
    id,
    type,
    has_children: children.length > 0,
    in_trash: false,
    [type]: { ...shown, ...file },
  };
}
