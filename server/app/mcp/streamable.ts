import {
  type AuthInfo,
  classifyInboundRequest,
  createMcpHandler,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from '../../lib/http-error.ts';
import { exchange } from './exchange.ts';
import { callerOf, mcpRoute } from './route.ts';
import { type BackendFactory, createMcpServer, isHandshake } from './server.ts';

const LARGEST_BATCH = 32;

/** Stateless `/mcp`, with plain JSON replies in every protocol revision. */
export function registerStreamableHttp(app: FastifyInstance, backendFor: BackendFactory): void {
  // The SDK hands `authInfo` to the factory untouched, which is how a request's own server gets there.
  const modern = createMcpHandler(({ authInfo }) => authInfo?.extra?.server as Server, { legacy: 'reject' });
  app.addHook('preClose', () => modern.close());

  async function serveModern(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const headers = Object.entries(request.headers).filter(([name]) => name.startsWith('mcp-')) as [string, string][];
    headers.push(['content-type', 'application/json'], ['accept', 'application/json, text/event-stream']);
    const authInfo: AuthInfo = {
      token: '',
      clientId: request.caller.id,
      scopes: [],
      extra: { server: createMcpServer(backendFor(callerOf(request), request), isHandshake(request.body)) },
    };
    const response = await modern.fetch(new Request('http://berth/mcp', { method: 'POST', headers }), {
      parsedBody: request.body,
      authInfo,
    });
    if (!response.headers.get('content-type')?.startsWith('application/json')) return reply.send(response);
    return reply
      .code(response.status)
      .type('application/json')
      .send(await response.text());
  }

  async function serveLegacy(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const isBatch = Array.isArray(request.body);
    const messages = (isBatch ? request.body : [request.body]) as JSONRPCMessage[];
    const requests = messages.filter((message) => isJSONRPCRequest(message));
    if (requests.length === 0) return reply.code(202).send();
    const version = request.headers['mcp-protocol-version'] as string | undefined;
    if (version && !SUPPORTED_PROTOCOL_VERSIONS.includes(version) && requests[0]?.method !== 'initialize') {
      throw new HttpError(
        400,
        'E_UNSUPPORTED',
        `That MCP-Protocol-Version is not supported. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}.`,
      );
    }
    for (const _further of requests.slice(1)) await app.countCall(request);
    const backend = backendFor(callerOf(request), request);
    const replies = await Promise.all(requests.map((message) => exchange(backend, message)));
    return isBatch ? replies : replies[0];
  }

  async function serve(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const { body, headers } = request;
    if (Array.isArray(body) && body.length > LARGEST_BATCH) {
      throw new HttpError(413, 'E_TOO_LARGE', `A batch may hold ${LARGEST_BATCH} messages. Send fewer at a time.`);
    }
    reply.header('cache-control', 'no-store');
    const route = classifyInboundRequest({
      httpMethod: 'POST',
      protocolVersionHeader: headers['mcp-protocol-version'] as string | undefined,
      mcpMethodHeader: headers['mcp-method'] as string | undefined,
      mcpNameHeader: headers['mcp-name'] as string | undefined,
      body: body ?? null,
    });
    if (route.kind === 'reject' && route.rung === 'jsonrpc-shape') {
      throw new HttpError(
        400,
        'E_INVALID_ARGUMENT',
        `${route.message}. A request is {"jsonrpc":"2.0","id":…,"method":…,"params":{…}}.`,
      );
    }
    return route.kind === 'legacy' ? serveLegacy(request, reply) : serveModern(request, reply);
  }

  const summaries = {
    '/mcp': 'Send an MCP message, over Streamable HTTP',
    '/mcp/:workspace': 'Send an MCP message, for one workspace',
  };
  for (const [url, summary] of Object.entries(summaries)) {
    app.post(url, mcpRoute({ summary, consumes: 'application/json', produces: 'application/json' }), serve);
    app.route({
      ...mcpRoute(),
      method: ['GET', 'DELETE'],
      url,
      handler: (_request, reply) =>
        reply.code(405).header('allow', 'POST').send({
          code: 'E_UNSUPPORTED',
          message: 'This endpoint has no sessions or event stream. Send POST, or use /sse.',
        }),
    });
  }
}
