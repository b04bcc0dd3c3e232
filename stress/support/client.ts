import { Client as McpClient, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { ToolArguments, ToolData, ToolInput } from '../../client/tools.ts';
import type { BerthTool } from '../../server/app/declarations.ts';

// biome-ignore lint/suspicious/noExplicitAny: scenarios send malformed arguments on purpose, and a reply may be an error or a task
export type Fields = Record<string, any>;

export interface Reply {
  /** `ok`, or the error's code. */
  code: string;
  data: Fields;
}

/** When real clients give up. A call that takes longer has hung. */
const PATIENCE_MS = 60_000;
/** Longer than any one operation in a workspace may take. */
const TASK_PATIENCE_MS = 180_000;
const UNFINISHED = ['running', 'pending_approval'];

/** The transport has one signal for all its requests, on which `fetch` piles up listeners and warns of each. */
const withoutSignal: typeof fetch = (url, init) => fetch(url, { ...init, signal: undefined });

export class CallFailed extends Error {
  constructor(
    name: string,
    readonly reply: Reply,
  ) {
    super(`${name} gave ${reply.code}: ${reply.data.message}`);
  }
}

export function isTask({ data }: Reply): boolean {
  return typeof data.taskId === 'string' && typeof data.tool === 'string';
}

/** The official MCP client. Unlike the tests' agent, its calls do not count towards a tool having been tested. */
export class Client {
  private constructor(readonly mcp: McpClient) {}

  static async connect(url: string, token: string): Promise<Client> {
    const mcp = new McpClient({ name: 'berth-stress', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await mcp.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch: withoutSignal }));
    return new Client(mcp);
  }

  /** The first answer, which may be a task. */
  async send(name: string, args: Fields = {}): Promise<Reply> {
    const result = await this.mcp.callTool({ name, arguments: args }, { timeout: PATIENCE_MS });
    const data = result.structuredContent as Fields;
    return { code: result.isError ? data.code : 'ok', data };
  }

  /** The outcome of a call that became a task. One that the server's end cut short has the code `interrupted`. */
  async follow(first: Reply): Promise<Reply> {
    const deadline = Date.now() + TASK_PATIENCE_MS;
    let task = first.data;
    while (UNFINISHED.includes(task.status)) {
      if (Date.now() > deadline) throw new Error(`${task.tool} hangs`);
      task = await this.call('task_result', { id: first.data.taskId });
    }
    return { code: task.status === 'done' ? 'ok' : (task.result?.code ?? task.status), data: task.result ?? task };
  }

  /** The final outcome, whether an error or not. */
  async attempt(name: string, args: Fields = {}): Promise<Reply> {
    const reply = await this.send(name, args);
    return isTask(reply) && !name.startsWith('task_') ? this.follow(reply) : reply;
  }

  async call<Name extends BerthTool['name']>(
    name: Name,
    ...[args]: ToolArguments<BerthTool, Name>
  ): Promise<ToolData<BerthTool, Name>> {
    const reply = await this.attempt(name, args);
    if (reply.code !== 'ok') throw new CallFailed(name, reply);
    return reply.data as ToolData<BerthTool, Name>;
  }

  async searchText(args: ToolInput<BerthTool, 'search_text'>): Promise<{ file: string; text: string }[]> {
    const found = await this.call('search_text', args);
    if (!('matches' in found)) throw new Error('search_text gave no matches field');
    return found.matches;
  }

  /** The output of a command that must succeed. */
  async sh(command: string, args: Fields = {}): Promise<string> {
    let process: Fields = await this.call('run_terminal_command', { command, ...args });
    const { id } = process;
    while (process.status === 'running')
      process = await this.call('read_process_output', { id, wait_ms: PATIENCE_MS, workspace: args.workspace });
    const { exitCode, output, stdout = output, stderr = output } = process;
    if (exitCode !== 0) throw new Error(`${command.slice(0, 200)} ended with ${exitCode}: ${stderr}`);
    return stdout;
  }
}
