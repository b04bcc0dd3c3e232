import type { z } from 'zod';

/** What the client needs to know of an endpoint's declaration. */
export interface Declaration {
  method: string;
  path: string;
  input: z.ZodRawShape;
  output: z.ZodType;
}

type Find<All, Method, Path> = All extends Declaration
  ? Method extends All['method']
    ? Path extends All['path']
      ? All
      : never
    : never
  : never;

export type PathOf<All, Method> = All extends Declaration
  ? Method extends All['method']
    ? All['path']
    : never
  : never;
export type InputOf<All, Method, Path> = z.input<z.ZodObject<Find<All, Method, Path>['input']>>;
export type ReplyOf<All, Method, Path> = z.output<Find<All, Method, Path>['output']>;

interface RequestOptions {
  signal?: AbortSignal;
}

/** The input may be left out where none of its fields is required. */
type Arguments<Input> =
  Record<string, never> extends Input
    ? [input?: Input, options?: RequestOptions]
    : [input: Input, options?: RequestOptions];

/** Calls one of the endpoints `All`. The input holds the path's parameters too. */
export type Api<All extends Declaration> = <Method extends All['method'], Path extends PathOf<All, Method>>(
  method: Method,
  path: Path,
  ...rest: Arguments<InputOf<All, Method, Path>>
) => Promise<ReplyOf<All, Method, Path>>;

export interface ApiRequest extends RequestOptions {
  method: string;
  /** The path and query. */
  url: string;
  /** JSON. */
  body?: string;
}

/** Sends a request and gives the parsed reply. It throws for a reply that is an error. */
export type Transport = (request: ApiRequest) => Promise<unknown>;

/** Puts the fields that `path` names into it, each as one segment, and the others into the query. */
export function urlOf(path: string, fields: object = {}): string {
  const { filled, others } = fill(path, fields);
  const given = Object.entries(others).filter(([, value]) => value !== undefined);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${filled}?${query}` : filled;
}

function fill(path: string, fields: object): { filled: string; others: Record<string, unknown> } {
  const others: Record<string, unknown> = { ...fields };
  const filled = path.replace(/(?<=\/):(\w+)/g, (_parameter, name: string) => {
    const value = String(others[name]);
    delete others[name];
    return encodeURIComponent(value);
  });
  return { filled, others };
}

export function createApi<All extends Declaration>(transport: Transport): Api<All> {
  function call(method: string, path: string, input: object = {}, options: RequestOptions = {}): Promise<unknown> {
    if (method === 'GET' || method === 'DELETE') return transport({ ...options, method, url: urlOf(path, input) });
    const { filled, others } = fill(path, input);
    return transport({ ...options, method, url: filled, body: JSON.stringify(others) });
  }
  return call as Api<All>;
}
