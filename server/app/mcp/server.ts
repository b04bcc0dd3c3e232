import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  type Implementation,
  type ListToolsResult,
  Server,
} from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Dispatcher } from '../../kernel/calls/dispatcher.ts';
import type { Feature } from '../../kernel/feature.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { ToolResult } from '../../kernel/tools/tool.ts';
import { VERSION } from '../../lib/version.ts';
import { withVisibleImages } from './images.ts';
import { composeInstructions } from './instructions.ts';

/** What an MCP server answers from. */
export interface Backend {
  /** Over `/mcp`, a client of a 2025 revision is known by this alone, since no session remembers its handshake. */
  userAgent?: string;
  instructions(): string;
  listTools(): ListToolsResult | Promise<ListToolsResult>;
  callTool(name: string, args: unknown): Promise<CallToolResult>;
}

export type BackendFactory = (caller: Caller, request: Pick<FastifyRequest, 'ip' | 'headers'>) => Backend;

interface Dependencies {
  catalog: Catalog;
  dispatcher: Dispatcher;
}

export function isHandshake(message: unknown): boolean {
  return ['initialize', 'server/discover'].includes((message as { method: string }).method);
}

/** Instructions are part of the handshake only, so a server made for any other single request goes without. */
export function createMcpServer(backend: Backend, withInstructions = true): Server {
  const instructions = withInstructions ? backend.instructions() : undefined;
  const server = new Server({ name: 'berth', version: VERSION }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler('tools/list', () => backend.listTools());
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const envelope = mcpReq.envelope as Record<string, Implementation | undefined> | undefined;
    const client = envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
    return withVisibleImages(await backend.callTool(params.name, params.arguments), [client?.name, backend.userAgent]);
  });
  return server;
}

export function backendFactory({ catalog, dispatcher }: Dependencies, features: Feature[]): BackendFactory {
  return (caller, { ip: address, headers }) => ({
    userAgent: headers['user-agent'],
    instructions: () =>
      composeInstructions(
        caller.scope.compact === true,
        features.flatMap((feature) => feature.instructions?.(caller) || []),
      ),
    listTools: () => ({ tools: catalog.list(caller) }) as ListToolsResult,
    callTool: async (name, args) => toCallResult(await dispatcher.dispatch({ caller, name, arguments: args, address })),
  });
}

function toCallResult({ text, data, images = [], isError }: ToolResult): CallToolResult {
  const pictures = images.map(({ mimeType, base64 }) => ({ type: 'image' as const, mimeType, data: base64 }));
  return { content: [{ type: 'text', text }, ...pictures], structuredContent: data, ...(isError && { isError }) };
}
