import { type ApiRequest, createApi, urlOf } from '../../client/api.ts';
import type { BerthEndpoint } from '../../server/app/declarations.ts';

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** 0 if the server was not reached. */
    readonly status: number,
  ) {
    super(message);
  }

  get mayPass(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

export type Query = Record<string, string | number | boolean | undefined>;

/** A path in which every value is one segment, whatever it holds. */
export function route(strings: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: strings }, ...values.map(encodeURIComponent));
}

/** A field that was left empty counts as not given. */
export function withQuery(path: string, query: Query = {}): string {
  return urlOf(path, Object.fromEntries(Object.entries(query).filter(([, value]) => value !== '')));
}

export function unreachable(status = 0): ApiError {
  return new ApiError('E_UNREACHABLE', 'Berth does not answer. Check that it runs, and your connection.', status);
}

/** `reply` is undefined if it was not JSON, as when a proxy answers for a server that is down. */
export function errorOf(status: number, reply?: { code?: string; message?: string; explanation?: string }): ApiError {
  if (status === 401) location.assign(withQuery('/sign-in', { next: location.pathname + location.search }));
  return reply?.code && reply.message
    ? new ApiError(reply.code, reply.explanation ?? reply.message, status)
    : unreachable(status);
}

async function request({ method, url, body, signal }: ApiRequest): Promise<unknown> {
  const headers = body === undefined ? undefined : { 'content-type': 'application/json' };
  const response = await fetch(url, { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  throw errorOf(response.status, reply);
}

export const api = createApi<BerthEndpoint>(request);

/** An untyped GET for `useApi` and `usePages`, which type it themselves: `api` cannot check a generic path. */
export function read(path: string, input: unknown, signal: AbortSignal): Promise<unknown> {
  return request({ method: 'GET', url: withQuery(path, input as Query), signal });
}
