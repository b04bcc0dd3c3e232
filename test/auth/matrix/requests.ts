import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { sampleOf } from './samples.ts';

export interface Route {
  name: string;
  method: string;
  url: string;
}

const UPGRADE = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'MDEyMzQ1Njc4OWFiY2RlZg==',
};

/** Makes a well-formed request for any route, from what the OpenAPI document says of it. */
export class Requests {
  constructor(
    private readonly url: string,
    private readonly document: any,
  ) {}

  inPath({ url }: Route): string[] {
    return url.match(/(?<=:)\w+/g) ?? [];
  }

  /** The names of all that a route takes. */
  fieldsOf(route: Route): string[] {
    const { query, body } = this.describe(route);
    return [...this.inPath(route), ...query.map(({ name }) => name), ...Object.keys(body?.properties ?? {})];
  }

  /** The names in its query that are true or false. */
  switchesOf(route: Route): string[] {
    return this.describe(route).query.flatMap(({ name, schema }) =>
      JSON.stringify(schema).includes('"boolean"') ? name : [],
    );
  }

  /** Whether it sends a workspace's bytes as they are. */
  isRaw(route: Route) {
    return this.describe(route).isRaw;
  }

  changes(route: Route) {
    return !['GET', 'HEAD', 'OPTIONS'].includes(route.method) || this.describe(route).upgrades;
  }

  send(route: Route, headers: object, given: Record<string, string> = {}) {
    const { query, body, upgrades, isPage } = this.describe(route);
    const path = route.url.replace(/:(\w+)|\*/g, (_all, name) => encodeURIComponent(given[name] ?? 'sample'));
    const search = new URLSearchParams(
      query
        .filter(({ name, required }) => required || name in given)
        .map(({ name, schema }) => [name, given[name] ?? sampleOf(schema, name)]),
    );
    const inBody = Object.entries(given).filter(([name]) => body?.properties[name]);
    const [type, content] = isPage
      ? ['application/x-www-form-urlencoded', 'decision=once']
      : ['application/json', JSON.stringify({ ...(body && sampleOf(body)), ...Object.fromEntries(inBody) })];
    const hasBody = /^P/.test(route.method);
    const options = {
      method: route.method,
      agent: false,
      headers: { ...headers, ...(upgrades && UPGRADE), ...(hasBody && { 'content-type': type }) },
    };
    return new Promise<{ status: number; text: string }>((resolve, reject) => {
      request(`${this.url}${path.replace(/^\/?/, '/')}?${search}`, options)
        .on('upgrade', (_response, socket) => {
          socket.destroy();
          resolve({ status: 101, text: '' });
        })
        .on('response', async (response) => {
          const isEndless = response.headers['content-type'] === 'text/event-stream';
          if (isEndless) response.destroy();
          resolve({ status: response.statusCode!, text: isEndless ? '' : await text(response) });
        })
        .on('error', reject)
        .end(hasBody ? content : undefined);
    });
  }

  private describe({ method, url }: Route) {
    const template = url.replace(/:(\w+)/g, '{$1}').replace('*', '{name}');
    const operation = this.document.paths[template]?.[method === 'HEAD' ? 'get' : method.toLowerCase()];
    return {
      isPage: !operation,
      query: (operation?.parameters ?? []).filter((each) => each.in === 'query'),
      body: operation?.requestBody?.content['application/json']?.schema,
      isRaw: Boolean(operation?.responses[200]?.content?.['*/*']),
      upgrades: Boolean(operation?.responses[101]),
    };
  }
}
