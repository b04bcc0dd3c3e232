import type { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import type { Transport } from '@modelcontextprotocol/server';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Caller } from '../../kernel/identity/caller.ts';
import { HttpError } from '../../lib/http-error.ts';
import { mcpRoute } from './route.ts';
import { type Backend, type BackendFactory, createMcpServer } from './server.ts';

const STREAM_ROUTE = mcpRoute({
  summary: "Open the event stream of MCP's older transport",
  produces: 'text/event-stream',
});
const MESSAGES_ROUTE = mcpRoute({
  summary: 'Send an MCP message, to be answered on an event stream',
  query: { sessionId: z.string() },
  consumes: 'application/json',
  status: 202,
});

const STREAMS_PER_TOKEN = 32;
const KEEP_ALIVE_MS = 20_000;
const MOST_UNREAD_BYTES = 64 * 1024 * 1024;

interface Session {
  transport: SSEServerTransport;
  /** As of the latest message, so that a narrowed token counts at once. */
  caller: Caller;
}

/** The HTTP+SSE transport of the 2024-11-05 revision. A stream takes messages from the token that opened it only. */
export function registerLegacySse(
  app: FastifyInstance,

  backendFor: BackendFactory,
): void {
  const sessions = new Map<string, Session>();

  const config = { ...STREAM_ROUTE.config, recheckMs: KEEP_ALIVE_MS };
  app.get('/sse', { config, exposeHeadRoute: false }, async (request, reply) => {
    const { SSEServerTransport } = await import('@modelcontextprotocol/sdk/server/sse.js');
    if (reply.raw.destroyed) return reply.hijack();
    if ([...sessions.values()].filter(({ caller }) => caller.id === request.caller.id).length >= STREAMS_PER_TOKEN) {
      throw new HttpError(
        429,
        'E_BUSY',
        `This token has ${STREAMS_PER_TOKEN} event streams open. Close some, or use /mcp.`,
      );
    }
    for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value as string);
    reply.hijack();
    const transport = new SSEServerTransport('/messages', reply.raw);
    const session: Session = { transport, caller: request.caller };
    const current = (): Backend => backendFor(session.caller, request);

    const timer = setInterval(() => {
      if (reply.raw.writableLength > MOST_UNREAD_BYTES) reply.raw.destroy();
      else reply.raw.write(': keep-alive\n\n');
    }, KEEP_ALIVE_MS);
    sessions.set(transport.sessionId, session);
    reply.raw.once('close', () => {
      clearInterval(timer);
      sessions.delete(transport.sessionId);
    });
    await createMcpServer({
      instructions: () => current().instructions(),
      listTools: () => current().listTools(),
      callTool: (name, args) => current().callTool(name, args),
    }).connect(transport as unknown as Transport);
  });

  app.post<{ Querystring: { sessionId?: string } }>('/messages', MESSAGES_ROUTE, async (request, reply) => {
    const session = sessions.get(request.query.sessionId ?? '');
    if (session?.caller.id !== request.caller.id) {
      throw new HttpError(
        404,
        'E_NOT_FOUND',
        'This token has no such event stream. Open /sse again, and post to the address that it sends.',
      );
    }
    session.caller = request.caller;
    await session.transport.handleMessage(request.body).catch(() => {
      throw new HttpError(400, 'E_INVALID_ARGUMENT', 'The body is not a JSON-RPC message. Send one message at a time.');
    });
    return reply.code(202).send();
  });
}
