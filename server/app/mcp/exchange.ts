import type { JSONRPCMessage, JSONRPCRequest, Transport } from '@modelcontextprotocol/server';
import { type Backend, createMcpServer, isHandshake } from './server.ts';

/**
 * Answers one request of a 2024 or 2025 revision. Nothing is shared between requests, so ids cannot cross and a restart
 * loses nothing.
 */
export function exchange(backend: Backend, request: JSONRPCRequest): Promise<JSONRPCMessage> {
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
