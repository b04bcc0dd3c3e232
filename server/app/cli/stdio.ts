import { once } from 'node:events';
import {
  type CallToolResult,
  type InitializeResult,
  LATEST_PROTOCOL_VERSION,
  type ListToolsResult,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { type Control, withControl } from '../../kernel/cli/control.ts';
import { VERSION } from '../../lib/version.ts';
import { MAX_BODY_BYTES } from '../mcp/route.ts';
import { createMcpServer } from '../mcp/server.ts';

async function forward<Result>(control: Control, method: string, params: object): Promise<Result> {
  const reply = await control.api<{ result: Result; error?: { message: string } }>('POST', '/mcp', {
    jsonrpc: '2.0',
    id: 1,
    method,
    params,
  });
  if (reply.error) throw new Error(reply.error.message);
  return reply.result;
}

/** Calls take the server's one path, with its policy and audit log, whether that server is this process or another. */
export function stdio(): Promise<void> {
  return withControl(async (control) => {
    const { instructions = '' } = await forward<InitializeResult>(control, 'initialize', {
      protocolVersion: LATEST_PROTOCOL_VERSION,
      capabilities: {},
      clientInfo: { name: 'berth stdio', version: VERSION },
    });
    const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_BODY_BYTES });
    const connection = serveStdio(
      () =>
        createMcpServer({
          instructions: () => instructions,
          listTools: () => forward<ListToolsResult>(control, 'tools/list', {}),
          callTool: (name, args) => forward<CallToolResult>(control, 'tools/call', { name, arguments: args }),
        }),
      { transport },
    );
    await Promise.race([once(process.stdin, 'end'), once(process, 'SIGTERM'), once(process, 'SIGINT')]);
    await connection.close();
  });
}
