import { appendFileSync, existsSync } from 'node:fs';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { ToolArguments, ToolData } from '../../client/tools.ts';
import type { BerthTool } from '../../server/app/declarations.ts';
import { CALLED_TOOLS } from './paths.ts';

export interface Reply<Data = any> {
  isError: boolean;
  text: string;
  data: Data;
  images: { mimeType: string; data: string }[];
}

/** An agent on the official MCP client. */
export class Agent {
  constructor(
    readonly client: Client,
    private readonly requestOptions: { timeout?: number } = {},
  ) {}

  static async connect(mcpUrl: string, token: string, options: { fetch?: typeof fetch } = {}) {
    const client = new Client({ name: 'berth-tests', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit, ...options }));
    return new Agent(client);
  }

  /** The result, whether an error or not. */
  async attempt(name: string, args: object = {}): Promise<Reply> {
    const result = await this.client.callTool({ name, arguments: { ...args } }, this.requestOptions);
    const content = result.content as any[];
    if (!result.isError && existsSync(CALLED_TOOLS)) appendFileSync(CALLED_TOOLS, `${name}\n`);
    return {
      isError: result.isError === true,
      text: content
        .filter((block) => block.type === 'text')
        .map((block) => block.text)
        .join('\n'),
      data: result.structuredContent,
      images: content.filter((block) => block.type === 'image'),
    };
  }

  async call<Name extends BerthTool['name']>(
    name: Name,
    ...[args]: ToolArguments<BerthTool, Name>
  ): Promise<Reply<ToolData<BerthTool, Name>>> {
    const reply = await this.attempt(name, args);
    if (reply.isError) throw new Error(`${name} failed: ${reply.text}`);
    return reply;
  }

  async fail(name: string, args: Record<string, unknown> = {}) {
    const { isError, text, data } = await this.attempt(name, args);
    if (!isError) throw new Error(`${name} should have failed, but gave: ${text.slice(0, 500)}`);
    return { code: data.code as string, message: data.message as string, text };
  }

  /** The standard output of a command that must succeed. */
  async sh(command: string, args: Record<string, unknown> = {}): Promise<string> {
    const { data, text } = await this.call('run_terminal_command', { command, ...args });
    if (data.exitCode !== 0) throw new Error(`${command} did not succeed: ${text}`);
    return data.stdout;
  }

  async toolNames() {
    return (await this.client.listTools()).tools.map((tool) => tool.name);
  }
}
