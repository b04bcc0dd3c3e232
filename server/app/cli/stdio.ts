import { once } from 'node:events';
import {
  type CallToolResult,
  type InitializeResult,
  LATEST_PROTOCOL_VERSION,
  type ListToolsResult,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Transport } from '../../../client/api.ts';
import { VERSION } from '../../lib/version.ts';
import { MAX_BODY_BYTES } from '../mcp/route.ts';
import { createMcpServer } from '../mcp/server.ts';

interface Results {
  initialize: InitializeResult;
  'tools/list': ListToolsResult;
  'tools/call': CallToolResult;
}

async function forward<Method extends keyof Results>(
  server: Transport,
  method: Method,
  params: object,
): Promise<Results[Method]> {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  const reply = (await server({ method: 'POST', url: '/mcp', body })) as {
    result: Results[Method];
    error?: { message: string };
  };
  if (reply.error) throw new Error(reply.error.message);
  return reply.result;
}

/** Forwards every call to the server's `/mcp`, so that policy and audit apply whichever process that server is in. */
export async function stdio(server: Transport): Promise<void> {
  const { instructions = '' } = await forward(server, 'initialize', {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: {},
    clientInfo: { name: 'berth stdio', version: VERSION },
  });
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_BODY_BYTES });
  const connection = serveStdio(
    () =>
      createMcpServer({
        instructions: () => instructions,
        listTools: () => forward(server, 'tools/list', {}),
        callTool: (name, args) => forward(server, 'tools/call', { name, arguments: args }),
      }),
    { transport },
  );
  await Promise.race([once(process.stdin, 'end'), once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  await connection.close();
}
