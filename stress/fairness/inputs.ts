import assert from 'node:assert/strict';
import { allTools } from '../../scripts/reference/tools.ts';
import { type JsonSchema, LONGEST_SHORT_TEXT } from '../../server/kernel/calls/arguments.ts';
import type { Fields } from '../support/client.ts';
import { drained, filled, HEAVY, type Load, MB, type Scene, severalAtOnce } from './load.ts';

/** Costly for masking, for whatever splits lines or paths, and for the credential patterns. */
const UNIT = 'abcd…a/\ncurl ';
const CALL_BYTES = 31 * MB;
const BODY_BYTES = 0.95 * MB;

/** A value of the schema: with `bulk` as its first text, or else small. Undefined if it cannot hold bulk. */
function sampleOf(schema: JsonSchema, bulk?: string): unknown {
  const { type, items, properties, enum: choices, maxLength } = schema as JsonSchema & { maxLength?: number };
  if (items) return sampleOf(items, bulk) === undefined ? undefined : [sampleOf(items, bulk)];
  if (properties) return bulk === undefined ? smallest(schema) : withBulk(schema, bulk)[0]?.[1];
  if (type === 'object') return bulk === undefined ? {} : { NAME: bulk };
  if (type === 'string' && !choices) return bulk?.slice(0, maxLength) ?? 'file.txt';
  return bulk === undefined ? (choices?.[0] ?? (type === 'boolean' ? true : 1)) : undefined;
}

function smallest({ properties = {}, required = [] }: JsonSchema): Fields {
  return Object.fromEntries(required.map((name) => [name, sampleOf(properties[name] ?? {})]));
}

/** For each field that can hold bulk: its name, and an input that has the bulk there. */
function withBulk(schema: JsonSchema, bulk: string): [string, Fields][] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]): [string, Fields][] => {
    const value = sampleOf(field, bulk);
    return value === undefined ? [] : [[name, { ...smallest(schema), [name]: value }]];
  });
}

type ToolCall = [tool: string, field: string, args: Fields];

async function callsWith(bulk: string): Promise<ToolCall[]> {
  const calls = (await allTools()).flatMap(({ tool, arguments: { jsonSchema } }) =>
    withBulk(jsonSchema, bulk)
      .filter(([field]) => !['workspace', 'request_id'].includes(field))
      .map(([field, args]): ToolCall => [tool.name, field, args]),
  );
  return [
    ...calls,
    ['list_files', 'workspace', { workspace: bulk }],
    ['list_files', 'unknown', { [bulk]: 1 }],
    ['write_text_file', 'content+request_id', { path: 'file.txt', content: bulk, request_id: 'once' }],
  ];
}

/** Each argument of each tool, with the longest text that any argument may have, and the longest in a request. */
export async function largestCalls({ client, sized }: Scene): Promise<Load[]> {
  const bulk = filled(UNIT, sized(CALL_BYTES));
  const shorter = await callsWith(bulk.slice(0, sized(LONGEST_SHORT_TEXT)));
  return (await callsWith(bulk)).map(([tool, field, args], index) => [
    `${tool}.${field}`,
    async () => {
      for (const each of [shorter[index]?.[2], args])
        assert.notEqual((await client.attempt(tool, each)).code, 'E_INTERNAL');
    },
  ]);
}

/** Every route that reads, four times at once, and every route that takes JSON, with the largest text in each field. */
export async function largestRequests({ person, sized }: Scene): Promise<Load[]> {
  const bulk = filled(UNIT, sized(BODY_BYTES));
  const { paths } = (await (await person.fetch('GET', '/api/openapi.json')).json()) as Fields;
  return Object.entries<Fields>(paths).flatMap(([pattern, operations]) => {
    if (!pattern.startsWith('/api/')) return [];
    const path = pattern.replace('{workspace}', HEAVY).replace(/\{.*?\}/g, 'x');
    return Object.entries<Fields>(operations).flatMap(([verb, { requestBody }]): Load[] => {
      const method = verb.toUpperCase();
      if (method === 'GET') return [[`GET ${pattern}`, () => severalAtOnce(() => drained(person.fetch(method, path)))]];
      return withBulk(requestBody?.content['application/json']?.schema ?? {}, bulk).map(([field, body]) => [
        `${method} ${pattern} ${field}`,
        () => drained(person.fetch(method, path, body)),
      ]);
    });
  });
}
