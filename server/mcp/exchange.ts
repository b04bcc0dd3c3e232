import type { JSONRPCMessage, Server, Transport } from '@modelcontextprotocol/server';

/**
 * Gives one request of a 2024 or 2025 revision to a server of its own and returns the reply. Nothing is shared between
 * requests, so ids cannot cross and a restart loses nothing. The SDK's HTTP transport does the same at several times the cost.
 */
export function exchange(server: Server, request: JSONRPCMessage): Promise<JSONRPCMessage> {
  return new Promise((resolve, reject) => {
    const transport: Transport = {
      start: async () => {},
      close: async () => {},
      send: async (message) => {
        if (!('method' in message)) resolve(message);
      },
    };
    server.connect(transport).then(() => transport.onmessage?.(request), reject);
  });
}
