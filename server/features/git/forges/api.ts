import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { requestFailure, type TokenOwner, tokenFailure } from './failures.ts';

interface ApiRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: string;
}

export interface ApiReply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** Sends one request with the token. It follows no redirect, and its reply never holds the token. */
export type Send = (request: ApiRequest) => Promise<ApiReply>;

type Query = Record<string, string | number>;

/** The least that any of the forges allows. */
const PAGE_SIZE = 50;
const MOST_PAGES = 20;

const complaint = z.object({ message: z.unknown(), error: z.unknown(), errors: z.unknown() }).partial();

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The words in an error's body, however its forge nests them. */
function wordsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(wordsIn) : [];
}

/** JSON requests to one forge's API. `subject` names what is asked for, in messages. */
export class ForgeApi {
  constructor(
    private readonly owner: TokenOwner,
    private readonly base: string,
    private readonly send: Send,
    private readonly sizeParameter: 'per_page' | 'limit' = 'per_page',
  ) {}

  async get<Reply>(subject: string, path: string, schema: z.ZodType<Reply>, query: Query = {}): Promise<Reply> {
    return this.read(subject, schema, await this.request('GET', path, query));
  }

  async change<Reply>(
    subject: string,
    method: string,
    path: string,
    schema: z.ZodType<Reply>,
    body: object,
  ): Promise<Reply> {
    return this.read(subject, schema, await this.request(method, path, {}, JSON.stringify(body)));
  }

  /** Reads pages until the forge links to no next one, or until `isEnough`. */
  async list<Item>(
    subject: string,
    path: string,
    schema: z.ZodType<Item[]>,
    query: Query = {},
    isEnough?: (items: Item[]) => boolean,
  ): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const reply = await this.request('GET', path, { ...query, [this.sizeParameter]: PAGE_SIZE, page });
      const found = this.read(subject, schema, reply);
      items.push(...found);
      const { link = '', 'x-total-count': total } = reply.headers;
      const hasMore = link.includes('rel="next"') || items.length < Number(total);
      if (!hasMore || found.length === 0 || isEnough?.(items)) break;
    }
    return items;
  }

  private request(method: string, path: string, query: Query, body?: string): Promise<ApiReply> {
    const url = new URL(this.base + path);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    const headers = {
      accept: 'application/json',
      'user-agent': 'berth',
      ...(body && { 'content-type': 'application/json' }),
    };
    return this.send({ method, url, headers, body });
  }

  private read<Reply>(subject: string, schema: z.ZodType<Reply>, { status, headers, text }: ApiReply): Reply {
    const { owner } = this;
    if (status >= 300) {
      const said = wordsIn(complaint.safeParse(jsonOf(text)).data)
        .join('; ')
        .slice(0, 500);
      throw tokenFailure(owner, status, headers) ?? requestFailure(owner, status, subject, said);
    }
    const parsed = schema.safeParse(jsonOf(text));
    if (parsed.success) return parsed.data;
    throw new BerthError(
      'E_UPSTREAM',
      `${owner.url} did not answer for ${subject} as ${owner.kind} does. Check the connection's address and kind.`,
    );
  }
}
