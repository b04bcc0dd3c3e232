import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { acceptBlocks, blockResponse, flatten, type StoredBlock, stored } from './blocks.ts';
import * as content from './content.ts';
import { enhancedMarkdown } from './enhanced-markdown.ts';
import { ApiError, acceptText, check, notFound, onlyKeys, paged, plain } from './protocol.ts';
import { Uploads } from './uploads.ts';

export const TOKEN = 'ntn_owner0123456789abcdefghijklmnopqrstuvwxyz';
const MARKDOWN_BLOCKS = 20_000;
const CODES: Record<number, string> = {
  403: 'restricted_resource',
  409: 'conflict_error',
  429: 'rate_limited',
  500: 'internal_server_error',
  503: 'service_unavailable',
  529: 'service_overload',
};

/** Strikes the requests that match, such as `PATCH /v1/blocks/…/children`. */
export interface Fault {
  on: RegExp;
  /** How many to let pass first. */
  skip?: number;
  times?: number;
  status?: number;
  retryAfter?: number;
  /** The request takes effect all the same. With no status, the connection is then cut. */
  lands?: boolean;
  /** Runs first. With nothing else set, the request then goes on. */
  before?(): unknown;
}

/** Notion's API on loopback, with its limits, paging and errors, as its SDK's types and its reference give them. */
export class NotionStandIn {
  url = '';
  /** Workspace names by token. */
  readonly integrations = new Map([[TOKEN, 'Acme']]);
  readonly pages = new Map<string, content.Page>();
  readonly sources = new Map<string, content.Source>();
  readonly uploads = new Uploads(() => this.url);
  readonly requests: { line: string; status: number; authorization?: string }[] = [];
  readonly comments: { pageId: string; text: string }[] = [];
  faults: Fault[] = [];
  /** Requests allowed in each window. */
  rate: { requests: number; windowMs: number } | undefined;
  private window = { end: 0, used: 0 };
  private readonly server = createServer((request, response) => void this.serve(request, response));

  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  addPage(title: string, children: StoredBlock[] = [], tokens = [TOKEN]) {
    const page = content.newPage(title, tokens, children);
    this.pages.set(page.id, page);
    return page;
  }

  /** A property is given by its type, or whole. */
  addSource(title: string, properties: Record<string, string | object>, databaseId: string = randomUUID()) {
    const setups = Object.entries(properties).map(([name, type]) => [
      name,
      typeof type === 'string' ? { type, [type]: {} } : type,
    ]);
    const schema = Object.fromEntries(setups);
    const source: content.Source = {
      object: 'data_source',
      id: randomUUID(),
      databaseId,
      tokens: [TOKEN],
      title,
      schema,
      rows: [],
    };
    this.sources.set(source.id, source);
    return source;
  }

  addRow(source: content.Source, values: Record<string, unknown>) {
    const row = content.newRow(source, values);
    this.pages.set(row.id, row);
    return row;
  }

  count(pattern: RegExp) {
    return this.requests.filter(({ line }) => pattern.test(line)).length;
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, this.url);
    const line = `${request.method} ${url.pathname}`;
    const bytes = await buffer(request);
    const fault = this.faultFor(line);
    await fault?.before?.();
    const reply = (status: number, body: Buffer | object, headers = {}) => {
      this.requests.push({ line, status, authorization: request.headers.authorization });
      response.writeHead(status, headers).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    };
    try {
      if (fault?.lands) await this.answer(request, url, bytes);
      if (fault?.lands && !fault.status) return void request.socket.destroy();
      if (fault?.status) throw new ApiError(fault.status, CODES[fault.status] ?? '', 'The request was not served.');
      if (!url.pathname.startsWith('/storage/')) return reply(200, await this.answer(request, url, bytes));
      const file = this.uploads.files.get(url.pathname.split('/')[2]!);
      if (!file) return reply(404, Buffer.from('No such key'));
      if (url.searchParams.get('signature') !== String(this.uploads.signature))
        return reply(403, Buffer.from('Expired'));
      return file.redirect ? reply(302, {}, { location: file.redirect }) : reply(200, Buffer.concat(file.parts));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { status, code, message } = error;
      const pause = fault?.retryAfter ?? Math.max(1, Math.ceil((this.window.end - Date.now()) / 1000));
      reply(
        status,
        { object: 'error', status, code, message },
        [429, 529].includes(status) ? { 'retry-after': pause } : {},
      );
    }
  }

  private faultFor(line: string) {
    const fault = this.faults.find(({ on, times = 1 }) => times > 0 && on.test(line));
    if (fault?.skip) fault.skip--;
    else if (fault) return Object.assign(fault, { times: (fault.times ?? 1) - 1 });
  }

  private async answer({ method, headers }: IncomingMessage, url: URL, bytes: Buffer): Promise<object> {
    const token = headers.authorization?.replace('Bearer ', '') ?? '';
    if (!this.integrations.has(token)) throw new ApiError(401, 'unauthorized', 'API token is invalid.');
    if (headers['notion-version'] !== '2025-09-03')
      throw new ApiError(400, 'missing_version', 'Unknown Notion-Version.');
    if (this.rate && Date.now() >= this.window.end) this.window = { end: Date.now() + this.rate.windowMs, used: 0 };
    if (this.rate && ++this.window.used > this.rate.requests) throw new ApiError(429, 'rate_limited', 'Slow down.');
    const [, , kind, id = '', part, propertyId] = url.pathname.split('/');
    const route = [method, kind, part].filter(Boolean).join(' ');
    if (route === 'POST file_uploads send')
      return this.uploads.send(id, await new Response(new Uint8Array(bytes), { headers: headers as any }).formData());
    if (bytes.length > 500_000) throw new ApiError(413, 'validation_error', 'Request body too large.');
    const body = { ...Object.fromEntries(url.searchParams), ...JSON.parse(bytes.toString() || '{}') };
    switch (route) {
      case 'GET users': {
        const workspace_limits = { max_file_upload_size_in_bytes: this.uploads.largestBytes };
        return { object: 'user', type: 'bot', bot: { workspace_name: this.integrations.get(token), workspace_limits } };
      }
      case 'POST search':
        return this.search(token, body);
      case 'GET pages':
        check(!this.sourcesOf(token, id).length, `Provided ID ${id} is a database, not a page`);
        return content.pageResponse(this.shared(token, this.pages, id));
      case 'GET pages properties':
        return content.propertyItem(this.shared(token, this.pages, id), propertyId!, body);
      case 'GET pages markdown': {
        const { children } = this.shared(token, this.pages, id);
        const unknown_block_ids = children.slice(MARKDOWN_BLOCKS).map((block) => block.id);
        const markdown = enhancedMarkdown(children.slice(0, MARKDOWN_BLOCKS), this.uploads).join('\n');
        return { object: 'page_markdown', id, markdown, truncated: unknown_block_ids.length > 0, unknown_block_ids };
      }
      case 'POST pages':
        return this.createPage(token, body);
      case 'GET blocks': {
        const page = [...this.pages.values()].find(({ children }) => children.some((each) => each.id === id));
        const block = blockResponse(this.holder(token, id) as StoredBlock, this.uploads);
        return { ...block, parent: content.parentResponse(page?.id) };
      }
      case 'POST comments': {
        const { id: pageId } = this.shared(token, this.pages, body.parent.page_id);
        this.comments.push({ pageId, text: plain(acceptText('body.rich_text', body.rich_text)) });
        return { object: 'comment', id: randomUUID() };
      }
      case 'GET blocks children': {
        const list = paged(this.holder(token, id).children, body);
        return { ...list, results: list.results.map((block) => blockResponse(block, this.uploads)) };
      }
      case 'PATCH blocks children': {
        const parent = this.holder(token, id);
        const added = acceptBlocks(body.children, this.uploads, parent as StoredBlock);
        parent.children.push(...added);
        return paged(
          added.map((block) => blockResponse(block, this.uploads)),
          {},
        );
      }
      case 'GET databases': {
        const data_sources = this.sourcesOf(token, id).map((source) => ({ id: source.id, name: source.title }));
        if (data_sources.length === 0) throw notFound('database', id);
        const parent = content.parentResponse(this.sourcesOf(token, id)[0]!.parentId);
        return { object: 'database', id, title: [], parent, data_sources };
      }
      case 'GET data_sources':
        return content.sourceResponse(this.shared(token, this.sources, id));
      case 'POST data_sources query':
        return content.query(this.shared(token, this.sources, id), body);
      case 'POST file_uploads':
        return this.uploads.create(body);
      case 'POST file_uploads complete':
        return this.uploads.complete(id);
      default:
        // Updating and deleting end here, and so fail any test in which a tool tries them.
        throw new ApiError(400, 'invalid_request_url', 'Invalid request URL.');
    }
  }

  private shared<Item extends { tokens: string[] }>(token: string, items: Map<string, Item>, id: string) {
    const item = items.get(id);
    if (!item?.tokens.includes(token)) throw notFound('object', id);
    return item;
  }

  private sourcesOf(token: string, databaseId: string) {
    return [...this.sources.values()].filter((each) => each.databaseId === databaseId && each.tokens.includes(token));
  }

  private holder(token: string, id: string) {
    if (this.pages.has(id)) return this.shared(token, this.pages, id);
    for (const { tokens, children } of [...this.pages.values()].reverse()) {
      const block = tokens.includes(token) && flatten(children).find((each) => each.id === id);
      if (block) return block;
    }
    throw notFound('block', id);
  }

  private search(token: string, body: any) {
    const found = [...this.sources.values(), ...this.pages.values()].filter((each) => {
      const title = each.object === 'page' ? content.titleOf(each) : each.title;
      return each.tokens.includes(token) && title.toLowerCase().includes((body.query ?? '').toLowerCase());
    });
    const list = paged(found, body);
    const results = list.results.map((each) =>
      each.object === 'page' ? content.pageResponse(each) : content.sourceResponse(each),
    );
    return { ...list, results };
  }

  private createPage(token: string, { parent, properties, children = [] }: any) {
    onlyKeys('body.properties', properties, ['title']);
    const title = acceptText('body.properties.title.title', properties.title.title);
    const blocks = acceptBlocks(children, this.uploads);
    if (parent.data_source_id) {
      const source = this.shared(token, this.sources, parent.data_source_id);
      const name = Object.keys(source.schema).find((each) => source.schema[each].type === 'title')!;
      return content.pageResponse(Object.assign(this.addRow(source, { [name]: title }), { children: blocks }));
    }
    const above = this.shared(token, this.pages, parent.page_id);
    const page = Object.assign(this.addPage(plain(title), blocks, above.tokens), { parentId: above.id });
    above.children.push({ ...stored('child_page', { title: plain(title) }), id: page.id });
    return content.pageResponse(page);
  }
}
