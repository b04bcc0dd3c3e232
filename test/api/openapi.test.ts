import { validate } from '@readme/openapi-parser';
import { beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { useBerth } from '../support/berth.ts';
import { declaredSurface } from './declared.ts';

const berth = useBerth();
let document: any;
let operations: any[];

beforeAll(async () => {
  document = await berth.rawApi('GET', '/api/openapi.json');
  operations = Object.entries<any>(document.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
});

test('the document is valid OpenAPI, and its operations have ids of their own', async () => {
  expect(await validate(structuredClone(document))).toMatchObject({ valid: true, warnings: [] });
  expect(await validate({ ...structuredClone(document), info: {} })).toMatchObject({ valid: false });
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  expect(document.servers).toEqual([{ url: berth.url }]);
});

test('it has every route under /api with the role that it needs, and no route that is gone', async () => {
  const { routes } = await declaredSurface();
  const documented = operations.map(
    (each) => `${each.method} ${each.path.replace(/\{(\w+)\}/g, ':$1')} ${each['x-access']}`,
  );
  const wanted = routes.filter(({ method, url }) => url.startsWith('/api/') && method !== 'HEAD');
  expect(wanted.map(({ name, access }) => `${name} ${access}`).filter((each) => !documented.includes(each))).toEqual(
    [],
  );
  const served = routes.map(({ name, access }) => `${name.replace(/\*$/, ':name')} ${access}`);
  expect(documented.filter((each) => !served.includes(each))).toEqual([]);
});

test('parameters and bodies have their place, type, bounds and choices', () => {
  const parameter = (path, name) => document.paths[path].get.parameters.find((each) => each.name === name);
  expect(parameter('/api/audit', 'limit')).toMatchObject({
    in: 'query',
    required: false,
    schema: { type: 'integer', minimum: 1, maximum: 1000, default: 100 },
  });
  expect(parameter('/api/workspaces/{workspace}/file', 'workspace')).toMatchObject({ in: 'path', required: true });
  expect(parameter('/api/workspaces/{workspace}/file', 'path')).toMatchObject({ in: 'query', required: true });
  expect(document.paths['/api/tokens'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['name'],
    properties: { kind: { enum: ['agent', 'admin'], default: 'agent' }, expiresInDays: { default: 90 } },
  });
});

test('a script that follows the document gets the replies that it describes', async () => {
  const { secret } = await berth.api('POST', '/api/tokens', { name: 'script', kind: 'admin' });
  await berth.sh('echo hello > hello.txt');
  const callable = operations.filter(
    ({ method, parameters, security }) =>
      method === 'GET' &&
      security[0]?.adminToken &&
      parameters.every(({ name, required }) => !required || name === 'workspace'),
  );
  expect(callable.length).toBeGreaterThan(20);
  for (const { path, responses } of callable) {
    const response = await fetch(berth.url + path.replace('{workspace}', 'default'), {
      headers: { authorization: `Bearer ${secret}` },
    });
    const { content } = responses[response.status] ?? document.components.responses.Error;
    const [type, { schema }] = Object.entries<any>(content)[0]!;
    expect(response.headers.get('content-type'), path).toContain(type);
    const text = await response.text();
    if (schema) expect(z.fromJSONSchema(schema).safeParse(JSON.parse(text)).error, path).toBeUndefined();
  }
});
