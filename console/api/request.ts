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
type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** A path in which every value is one segment, whatever it holds. */
export function route(strings: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: strings }, ...values.map(encodeURIComponent));
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length > 0
    ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : path;
}

export function unreachable(status = 0): ApiError {
  return new ApiError('E_UNREACHABLE', 'Berth does not answer. Check that it runs, and your connection.', status);
}

/** `reply` is undefined if it was not JSON, as when a proxy answers for a server that is down. */
export function errorOf(status: number, reply?: { code?: string; message?: string }): ApiError {
  if (status === 401) location.assign(withQuery('/sign-in', { next: location.pathname + location.search }));
  return reply?.code && reply.message ? new ApiError(reply.code, reply.message, status) : unreachable(status);
}

async function request<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const response = await fetch(path, init).catch((error) => {
    throw init.signal?.aborted ? error : unreachable();
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  throw errorOf(response.status, reply);
}

export function get<Reply>(path: string, query: Query = {}, signal?: AbortSignal): Promise<Reply> {
  return request(withQuery(path, query), { signal });
}

export function send<Reply>(method: Exclude<Method, 'GET'>, path: string, body: object = {}): Promise<Reply> {
  if (method === 'DELETE') return request(withQuery(path, body as Query), { method });
  return request(path, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}
