import {
  isFullPage,
  iterateAllDataSourceRows,
  type PageObjectResponse,
  type PropertyItemObjectResponse,
} from '@notionhq/client';
import type { Notion } from '../api/client.ts';
import { unlessHidden } from '../api/failures.ts';
import { type Located, plainTextOf, titleOf } from '../api/locate.ts';
import { urlOf } from '../ids.ts';

export type Cell = string | number;
type Property = PageObjectResponse['properties'][string];
type DateResponse = Extract<Property, { type: 'date' }>['date'];
type WithoutId<Each> = Each extends unknown ? Omit<Each, 'id'> : never;
type Value = WithoutId<Property> | PropertyItemObjectResponse;
type Computed =
  | Extract<Property, { type: 'formula' }>['formula']
  | Extract<Property | PropertyItemObjectResponse, { type: 'rollup' }>['rollup'];

/** A page comes with no more than this many of a property's references. */
const INLINE_REFERENCES = 25;
const ROWS_PER_REQUEST = 100;
const UNAVAILABLE = "(not available through Notion's API)";

/** Property values as a person reads them in Notion. */
export class PropertyReader {
  private readonly titles = new Map<string, string>();
  /** For each related data source, how far its rows have been listed. */
  private readonly listings = new Map<string, ReturnType<typeof iterateAllDataSourceRows>>();

  /** `home` is the data source of the pages to be read, if known. */
  constructor(
    private readonly notion: Notion,
    private readonly home?: Extract<Located, { object: 'data_source' }>,
  ) {}

  async cell(page: PageObjectResponse, name: string): Promise<Cell> {
    const property = page.properties[name];
    if (!property) return '';
    const setup = this.home?.properties[name];
    const related = setup?.type === 'relation' ? setup.relation.data_source_id : undefined;
    const through = setup?.type === 'rollup' ? page.properties[setup.rollup.relation_property_name] : undefined;
    const isComputed = property.type === 'rollup' || property.type === 'formula';
    const sources = isComputed ? (through ? [through] : Object.values(page.properties)) : [property];
    return sources.some(isCut) ? this.whole(page.id, property, related) : this.read(property, related);
  }

  private async whole(pageId: string, { id, type }: Property, related?: string): Promise<Cell> {
    const items: Value[] = [];
    for (let cursor: string | null = null; ; ) {
      const part: Awaited<ReturnType<Notion['pages']['properties']['retrieve']>> =
        await this.notion.pages.properties.retrieve({ page_id: pageId, property_id: id, start_cursor: cursor });
      if (part.object !== 'list') return this.read(part);
      items.push(...part.results);
      cursor = part.next_cursor;
      if (cursor) continue;
      // Only the last part has a rollup's final value.
      const summary = part.property_item;
      if (summary.type === 'rollup' && summary.rollup.type !== 'array') return this.computed(summary.rollup);
      return this.list(items, related, type === 'title' || type === 'rich_text' ? '' : ', ');
    }
  }

  /** A property item holds one element where a page's property holds a list. */
  private async read(value: Value, related?: string): Promise<Cell> {
    switch (value.type) {
      case 'title':
        return plainTextOf([value.title].flat());
      case 'rich_text':
        return plainTextOf([value.rich_text].flat());
      case 'people':
        return [value.people].flat().map(nameOf).join(', ');
      case 'relation': {
        const titles: string[] = [];
        for (const { id } of [value.relation].flat()) titles.push(await this.titleOf(id, related));
        return titles.join(', ');
      }
      case 'select':
        return value.select?.name ?? '';
      case 'status':
        return value.status?.name ?? '';
      case 'multi_select':
        return value.multi_select.map(nameOf).join(', ');
      case 'date':
        return dateText(value.date);
      case 'checkbox':
        return value.checkbox ? 'Yes' : 'No';
      case 'files':
        return value.files.map((file) => (file.type === 'external' ? file.external.url : file.name)).join(', ');
      case 'created_by':
        return nameOf(value.created_by);
      case 'last_edited_by':
        return nameOf(value.last_edited_by);
      case 'unique_id': {
        const { prefix, number } = value.unique_id;
        return prefix && number !== null ? `${prefix}-${number}` : (number ?? '');
      }
      case 'verification':
        return value.verification?.state ?? '';
      case 'place': {
        const { name, address, lat, lon } = value.place ?? {};
        return [name, address].filter(Boolean).join(', ') || (value.place ? `${lat}, ${lon}` : '');
      }
      case 'formula':
        return this.computed(value.formula);
      case 'rollup':
        return this.computed(value.rollup);
      case 'button':
        return '';
      default: {
        const plain = (value as Record<string, unknown>)[value.type] ?? '';
        return typeof plain === 'string' || typeof plain === 'number' ? plain : JSON.stringify(plain);
      }
    }
  }

  private async computed(result: Computed): Promise<Cell> {
    if (result.type === 'array') return this.list(result.array as Value[]);
    if (result.type === 'boolean') return result.boolean ? 'Yes' : 'No';
    if (result.type === 'string') return result.string ?? '';
    return result.type === 'number' || result.type === 'date' ? this.read(result as Value) : UNAVAILABLE;
  }

  private async list(values: Value[], related?: string, separator = ', '): Promise<Cell> {
    const cells: Cell[] = [];
    for (const value of values) cells.push(await this.read(value, related));
    const filled = cells.filter((cell) => cell !== '');
    return filled.length === 1 ? (filled[0] as Cell) : filled.join(separator);
  }

  /**
   * A title that is not cached first lists another hundred rows of the related source. That at worst doubles the
   * requests, and usually cuts them to a hundredth.
   */
  private async titleOf(id: string, related: string | undefined): Promise<string> {
    if (related && !this.titles.has(id)) await this.listMore(related).catch(unlessHidden);
    if (!this.titles.has(id)) {
      const page = await this.notion.pages.retrieve({ page_id: id, filter_properties: ['title'] }).catch(unlessHidden);
      this.titles.set(id, page && isFullPage(page) ? titleOf(page) : urlOf(id));
    }
    return this.titles.get(id) as string;
  }

  private async listMore(source: string): Promise<void> {
    const query = { data_source_id: source, filter_properties: ['title'], page_size: ROWS_PER_REQUEST };
    const rows = this.listings.get(source) ?? iterateAllDataSourceRows(this.notion, query);
    this.listings.set(source, rows);
    for (let count = 0; count < ROWS_PER_REQUEST; count++) {
      const { done, value } = await rows.next();
      if (done) return;
      if (isFullPage(value)) this.titles.set(value.id, titleOf(value));
    }
  }
}

function isCut(property: Property): boolean {
  if (property.type === 'relation')
    return (property as { has_more?: boolean }).has_more ?? property.relation.length >= INLINE_REFERENCES;
  if (property.type === 'people') return property.people.length >= INLINE_REFERENCES;
  const text = property.type === 'title' ? property.title : property.type === 'rich_text' ? property.rich_text : [];
  return text.length >= INLINE_REFERENCES;
}

/** Without the capability to read users, Notion gives only an id. */
function nameOf({ id, name }: { id: string; name?: string | null }): string {
  return name ?? id;
}

function dateText(date: DateResponse): string {
  if (!date) return '';
  return `${date.start}${date.end ? ` → ${date.end}` : ''}${date.time_zone ? ` (${date.time_zone})` : ''}`;
}

/** The properties of a page that is a row, but for its title. */
export async function propertiesOf(notion: Notion, page: PageObjectResponse): Promise<Record<string, Cell>> {
  const reader = new PropertyReader(notion);
  const cells: [string, Cell][] = [];
  for (const [name, { type }] of Object.entries(page.properties))
    if (type !== 'title') cells.push([name, await reader.cell(page, name)]);
  return Object.fromEntries(cells.filter(([, cell]) => cell !== ''));
}
