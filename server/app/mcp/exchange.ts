import type { JSONRPCMessage, JSONRPCRequest, Transport } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { type Backend, createMcpServer, isHandshake } from './server.ts';

const plainCall = z.strictObject({
  name: z.string(),
  arguments: z.looseObject({}).optional(),
  _meta: z.looseObject({}).optional(),
});

/**
 * Answers one request of a 2024 or 2025 revision. Nothing is shared between requests, so ids cannot cross and a restart
 * loses nothing. A well-formed call needs nothing of the SDK's server, which would be a third of its cost.
 */
export async function exchange(backend: Backend, request: JSONRPCRequest): Promise<JSONRPCMessage> {
  const call = request.method === 'tools/call' ? plainCall.safeParse(request.params).data : undefined;
  if (call) return { jsonrpc: '2.0', id: request.id, result: await backend.callTool(call.name, call.arguments) };
  return new Promise((resolve, reject) => {
    const transport: Transport = {
      start: async () => {},
      close: async () => {},
      send: async (message) => {
        if (!('method' in message)) resolve(message);
      },
    };
    createMcpServer(backend, isHandshake(request))
      .connect(transport)
      .then(() => transport.onmessage?.(request), reject);
  });
}
