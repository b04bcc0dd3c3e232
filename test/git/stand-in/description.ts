import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Exchange } from './server.ts';

/**
 * Where recorded exchanges depart from an OpenAPI 2 or 3 description: a route, parameter, status or field that it lacks, a
 * value of another type, or a required input that is missing. A stand-in's reply may leave fields out.
 */
export function departuresFrom(file: string, apiPath: string, exchanges: Exchange[]) {
  const description = (file.endsWith('.json') ? JSON.parse : parse)(readFileSync(file, 'utf8'));
  const resolve = (node: any): any =>
    node?.$ref
      ? resolve(
          node.$ref
            .split('/')
            .slice(1)
            .reduce((parent, key) => parent[key], description),
        )
      : node;
  const jsonOf = (holder: any) => holder?.schema ?? resolve(holder)?.content?.['application/json']?.schema;

  function compare(value: any, given: any, place: string): string[] {
    const schema = resolve(given);
    if (!schema) return [`${place} is not described`];
    const choices = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.map((each) => compare(value, each, place));
    if (choices) return choices.find((problems) => problems.length === 0) ?? choices[0];
    if (value === null) return schema.nullable ? [] : [`${place} cannot be null`];
    if (schema.enum && !schema.enum.includes(value)) return [`${place} cannot be ${value}`];
    const type = Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;
    // GitLab's description gives a list by its item, and calls a field whose type it does not know a string.
    if (description.swagger && type === 'array' && schema.type === 'object')
      return compare(value, { items: schema }, place);
    if (description.swagger && schema.type === 'string' && place.includes(' reply')) return [];
    if (type !== (schema.type ?? type)) return [`${place} is ${type}, not ${schema.type}`];
    if (type === 'array') return value.flatMap((item) => compare(item, schema.items, place));
    if (type !== 'object' || !schema.properties) return [];
    return Object.entries(value).flatMap(([key, field]) => compare(field, schema.properties[key], `${place}.${key}`));
  }

  const problems = exchanges.flatMap(({ route, query, body, status, reply }) => {
    const [method, path] = route.split(' ') as [string, string];
    const operation = (description.paths[path] ?? description.paths[apiPath + path])?.[method.toLowerCase()];
    if (!operation) return [`${route} is not described`];
    const parameters = (operation.parameters ?? []).map(resolve);
    const parameter = (name: string) => {
      const found = parameters.find((each) => each.name === name);
      return found?.schema ?? found;
    };
    const input = resolve(jsonOf(operation.requestBody ?? parameters.find((each) => each.in === 'body')));
    return [
      ...Object.entries(query).flatMap(([name, text]) =>
        compare(Number(text) || text, parameter(name), `${route} ?${name}`),
      ),
      ...(method === 'GET' ? [] : compare(body, input, `${route} body`)),
      ...(input?.required ?? []).filter((name) => !(name in body)).map((name) => `${route} needs ${name}`),
      ...compare(reply, jsonOf(operation.responses[status]), `${route} reply`),
    ];
  });
  return [...new Set(problems)];
}
