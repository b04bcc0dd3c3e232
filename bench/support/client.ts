import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import type { ToolArguments, ToolData, ToolDeclaration } from '../../client/tools.ts';
import type { BerthTool } from '../../server/app/declarations.ts';

interface CallResult<Data> {
  content: { type: string; text?: string }[];
  structuredContent: Data;
  isError?: boolean;
}

/** A tool of another server, whose types are unknown. */
export interface ForeignTool {
  name: string;
  types?: { input: object; data: unknown };
}

/** Calls a tool, and throws if the result is an error. */
export type CallTool<All extends ToolDeclaration = BerthTool> = <Name extends All['name']>(
  name: Name,
  ...args: ToolArguments<All, Name>
) => Promise<CallResult<ToolData<All, Name>>>;

export type Exchange = (message: { jsonrpc: '2.0'; id?: number; method: string; params?: object }) => Promise<unknown>;

const REVISION = '2025-06-18';

/** The least that a client can do, so that a figure is the server's and not a client library's. */
export async function openSession<All extends ToolDeclaration = BerthTool>(exchange: Exchange): Promise<CallTool<All>> {
  let id = 0;
  const params = { protocolVersion: REVISION, capabilities: {}, clientInfo: { name: 'berth-bench', version: '1' } };
  await exchange({ jsonrpc: '2.0', id: id++, method: 'initialize', params });
  await exchange({ jsonrpc: '2.0', method: 'notifications/initialized' });
  return async (name, ...[args = {}]) => {
    const reply = await exchange({ jsonrpc: '2.0', id: id++, method: 'tools/call', params: { name, arguments: args } });
    const { result } = reply as { result?: CallResult<ToolData<All, typeof name>> };
    if (!result || result.isError) throw new Error(`${name} failed: ${JSON.stringify(reply).slice(0, 500)}`);
    return result;
  };
}

/** One kept-alive connection for each call in flight. */
export function connectOverHttp<All extends ToolDeclaration = BerthTool>(
  url: string,
  token: string,
): Promise<CallTool<All>> {
  const { hostname, port, pathname } = new URL(url);
  const agent = new Agent({ keepAlive: true, timeout: 120_000 });
  const headers: OutgoingHttpHeaders = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': REVISION,
  };
  function read(response: IncomingMessage, body: string): unknown {
    const session = response.headers['mcp-session-id'];
    if (session) headers['mcp-session-id'] = session;
    const isEventStream = response.headers['content-type']?.startsWith('text/event-stream');
    const json = isEventStream ? /^data: (\{.*)$/m.exec(body)?.[1] : body;
    return response.statusCode === 200 && json ? JSON.parse(json) : body;
  }
  return openSession<All>(
    (message) =>
      new Promise((resolve, reject) => {
        request({ hostname, port, path: pathname, method: 'POST', agent, headers }, (response) => {
          let body = '';
          response.setEncoding('utf8').on('data', (chunk) => (body += chunk));
          response.on('error', reject).on('end', () => resolve(read(response, body)));
        })
          .on('error', reject)
          .end(JSON.stringify(message));
      }),
  );
}
