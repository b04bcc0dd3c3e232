import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ERROR_CODES } from '../../../sandbox-image/protocol/errors.ts';
import { type Endpoint, takesBody } from '../../kernel/http/endpoint.ts';
import type { Access } from '../../kernel/http/gate.ts';
import type { RouteDescription } from '../../kernel/http/route-description.ts';
import { VERSION } from '../../lib/version.ts';
import { replySchema, requestSchema } from './json-schema.ts';

interface Operation {
  method: string;
  /** With parameters in braces. */
  path: string;
  access: Access;
  summary: string;
  /** The path's parameters and the query's. */
  parameters: z.ZodRawShape;
  requestBody?: object;
  responses: object;
}

const COMPONENTS = {
  securitySchemes: {
    adminToken: { type: 'http', scheme: 'bearer', description: 'From `berth token create --admin`.' },
    agentToken: { type: 'http', scheme: 'bearer', description: "An agent's token, or an OAuth access token." },
  },
  responses: {
    Error: {
      description: 'What went wrong, and what to do next.',
      content: {
        'application/json': { schema: replySchema(z.object({ code: z.enum(ERROR_CODES), message: z.string() })) },
      },
    },
  },
};

function templateOf(url: string): string {
  return url.replace(/:(\w+)/g, '{$1}').replace(/\*$/, '{name}');
}

function namesIn(path: string): string[] {
  return path.match(/(?<=\{)\w+/g) ?? [];
}

function fromEndpoint(declared: Endpoint): Operation {
  const { method, access, summary, input, output } = declared;
  const path = templateOf(declared.path);
  const isInBody = ([name]: [string, unknown]): boolean => takesBody(declared) && !namesIn(path).includes(name);
  const fields = Object.entries(input);
  const body = requestSchema(Object.fromEntries(fields.filter(isInBody)));
  return {
    method,
    path,
    access,
    summary,
    parameters: Object.fromEntries(fields.filter((field) => !isInBody(field))),
    requestBody: fields.some(isInBody)
      ? { required: Boolean(body.required), content: { 'application/json': { schema: body } } }
      : undefined,
    responses: { 200: { description: 'Done.', content: { 'application/json': { schema: replySchema(output) } } } },
  };
}

function fromRawRoute(method: string, url: string, access: Access, description: RouteDescription): Operation {
  const { summary, query, consumes, produces, status = 200 } = description;
  const path = templateOf(url);
  return {
    method,
    path,
    access,
    summary,
    parameters: { ...Object.fromEntries(namesIn(path).map((name) => [name, z.string()])), ...query },
    requestBody: consumes ? { required: true, content: { [consumes]: {} } } : undefined,
    responses: { [status]: { description: 'Done.', content: produces && { [produces]: {} } } },
  };
}

function renderOperation({ method, path, access, summary, parameters, requestBody, responses }: Operation): object {
  const { properties = {}, required = [] } = requestSchema(parameters);
  const words = path
    .replace(/^\/api/, '')
    .replaceAll('{', 'by-')
    .match(/[a-z]+/gi) ?? ['root'];
  const isForAgents = access === 'agent';
  return {
    operationId: method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(''),
    summary,
    description: access === 'public' || isForAgents ? undefined : `Needs at least the ${access} role.`,
    tags: words.slice(0, 1),
    'x-access': access,
    security: access === 'public' ? [] : [{ [isForAgents ? 'agentToken' : 'adminToken']: [] }],
    parameters: Object.entries(properties).map(([name, schema]) => ({
      name,
      in: namesIn(path).includes(name) ? 'path' : 'query',
      required: namesIn(path).includes(name) || required.includes(name),
      description: (schema as { description?: string }).description,
      schema,
    })),
    requestBody,
    responses: {
      ...responses,
      default: isForAgents ? { description: 'A JSON-RPC error.' } : { $ref: '#/components/responses/Error' },
    },
  };
}

export function openApiDocument({ endpoints, declaredRoutes }: FastifyInstance, serverUrl: string): object {
  // A HEAD route shares the config of its GET route, and is left out.
  const raw = declaredRoutes.flatMap(({ method, url, config: { access, openapi } = {} }) =>
    [method]
      .flat()
      .flatMap((each) => (access && openapi && each !== 'HEAD' ? fromRawRoute(each, url, access, openapi) : [])),
  );
  const paths: Record<string, object> = {};
  for (const operation of [...endpoints.map(fromEndpoint), ...raw])
    paths[operation.path] = { ...paths[operation.path], [operation.method.toLowerCase()]: renderOperation(operation) };
  return {
    openapi: '3.1.0',
    info: { title: 'Berth', version: VERSION },
    servers: [{ url: serverUrl }],
    paths,
    components: COMPONENTS,
  };
}
