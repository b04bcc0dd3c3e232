import { randomUUID } from 'node:crypto';
import { flatten, type StoredBlock } from './blocks.ts';
import { check, paged, plain, text, urlOf } from './protocol.ts';

export interface Page {
  object: 'page';
  id: string;
  /** The tokens of the integrations that it is shared with. */
  tokens: string[];
  parentId?: string;
  /** Absent: the parent is a page. */
  parentType?: 'data_source_id' | 'block_id';
  createdTime: string;
  inTrash?: boolean;
  /** Whole values, by name, without their ids. */
  properties: Record<string, any>;
  children: StoredBlock[];
}

export interface Source {
  object: 'data_source';
  id: string;
  databaseId: string;
  /** The page that holds its database. */
  parentId?: string;
  tokens: string[];
  title: string;
  schema: Record<string, any>;
  rows: Page[];
}

const INLINE_REFERENCES = 25;
const QUERY_LIMIT = 10_000;
const ROWS_A_MINUTE = 70;

export const titleOf = (page: Page) => plain(Object.values(page.properties).find(({ type }) => type === 'title').title);
const idOf = (name: string, { type }: any) => (type === 'title' ? 'title' : encodeURIComponent(`:${name}`));

export function newPage(title: string, tokens: string[], children: StoredBlock[] = []): Page {
  const properties = { title: { type: 'title', title: text(title) } };
  return { object: 'page', id: randomUUID(), tokens, createdTime: '2026-01-01T00:00:00.000Z', properties, children };
}

/** `values` has what goes under each property's type. Times of creation are to the minute, as in Notion. */
export function newRow(source: Source, values: Record<string, unknown>): Page {
  const row = newPage('', source.tokens);
  row.parentId = source.id;
  row.parentType = 'data_source_id';
  row.createdTime = new Date(Date.UTC(2026, 0, 1, 0, Math.floor(source.rows.length / ROWS_A_MINUTE))).toISOString();
  row.properties = {};
  for (const [name, { type }] of Object.entries(source.schema)) {
    const isList = ['title', 'rich_text', 'people', 'relation', 'files', 'multi_select'].includes(type);
    const value = values[name] ?? (isList ? [] : null);
    row.properties[name] = { type, [type]: isList && typeof value === 'string' ? text(value) : value };
  }
  source.rows.push(row);
  return row;
}

export function parentResponse(id: string | undefined, type = 'page_id') {
  return id ? { type, [type]: id } : { type: 'workspace', workspace: true };
}

/** As in Notion, a page has only the first references of a property, and rollups of only those. */
export function pageResponse(page: Page) {
  const properties = Object.entries(page.properties).map(([name, property]) => {
    const { type, [type]: value } = property;
    const cut = ['relation', 'people'].includes(type) ? value.slice(0, INLINE_REFERENCES) : value;
    const shown = value?.ofFirst25 ?? cut;
    const more = type === 'relation' && { has_more: value.length > INLINE_REFERENCES };
    return [name, { id: idOf(name, property), type, [type]: shown, ...more }];
  });
  return {
    object: 'page',
    id: page.id,
    url: urlOf(page.id),
    parent: parentResponse(page.parentId, page.parentType),
    created_time: page.createdTime,
    last_edited_time: page.createdTime,
    in_trash: page.inTrash ?? false,
    properties: Object.fromEntries(properties),
  };
}

export function sourceResponse({ id, databaseId, title, schema }: Source) {
  const properties = Object.entries(schema).map(([name, setup]) => [name, { id: idOf(name, setup), name, ...setup }]);
  return {
    object: 'data_source',
    id,
    url: urlOf(databaseId),
    title: text(title),
    parent: { type: 'database_id', database_id: databaseId },
    last_edited_time: '2026-01-01T00:00:00.000Z',
    properties: Object.fromEntries(properties),
  };
}

export function query({ rows }: Source, body: any) {
  const from = (body.filter?.and?.at(-1) ?? body.filter)?.created_time.on_or_after ?? '';
  const matching = rows.filter(({ createdTime }) => createdTime >= from);
  const list = paged(matching.slice(0, QUERY_LIMIT), body);
  const isCut = matching.length > QUERY_LIMIT && !list.has_more;
  const request_status = isCut ? { type: 'incomplete', incomplete_reason: 'query_result_limit_reached' } : undefined;
  return { ...list, results: list.results.map(pageResponse), request_status };
}

/** A rollup's `items` are those that it is made from. */
export function propertyItem(page: Page, id: string, paging: object) {
  const [, property] = Object.entries(page.properties).find(([name, each]) => idOf(name, each) === id) ?? [];
  check(property, `there is no property with the id ${id}`);
  const { type, [type]: value } = property;
  const item = (type: string, each: unknown) => ({ object: 'property_item', id, type, [type]: each });
  if (type === 'rollup') {
    const { items, ofFirst25: _cut, ...final } = value;
    const list = paged(
      items.map((each: any) => item(each.type, each[each.type])),
      paging,
    );
    return {
      ...list,
      property_item: { id, type, rollup: list.has_more ? { type: 'incomplete', incomplete: {} } : final },
    };
  }
  if (!['title', 'rich_text', 'people', 'relation'].includes(type)) return item(type, value);
  return {
    ...paged(
      value.map((each: unknown) => item(type, each)),
      paging,
    ),
    property_item: { id, type, [type]: {} },
  };
}

/** The text of each block, indented by its depth. */
export function outline(blocks: StoredBlock[], indent = ''): string[] {
  return blocks.flatMap(({ type, fields, children }) => {
    const text = fields.cells?.map(plain).join(' | ') ?? fields.expression ?? plain(fields.rich_text ?? fields.caption);
    return [`${indent}${type}: ${text}`.trimEnd(), ...outline(children, `${indent}  `)];
  });
}

export const allText = (page: Page) =>
  flatten(page.children)
    .map(({ fields }) => plain(fields.rich_text))
    .join('');
