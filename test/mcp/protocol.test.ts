import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport as HttpTransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Agent } from '../support/agent.ts';
import { type Berth, ownBerth, useBerth } from '../support/berth.ts';
import { MAIN } from '../support/paths.ts';

const berth = useBerth();
const identity = { name: 'test', version: '1' };
const requestInit = { headers: { authorization: `Bearer ${berth.token}` } };
const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } } as const;

function post(body: unknown, headers: Record<string, string> = {}) {
  return fetch(`${berth.url}/mcp`, {
    method: 'POST',
    headers: { ...requestInit.headers, 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
}

const echo = (text: string, id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name: 'run_terminal_command', arguments: { command: `printf ${text}` } },
});

async function stdoutThrough(client: { callTool(call: any): Promise<any>; close(): Promise<void> }) {
  onTestFinished(() => client.close());
  return (await client.callTool(echo('hello').params)).structuredContent.stdout;
}

describe('/mcp', () => {
  test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
    'speaks %s in plain JSON, with no session',
    async (protocolVersion) => {
      const params = { protocolVersion, capabilities: {}, clientInfo: identity };
      const hello = await post({ jsonrpc: '2.0', id: 0, method: 'initialize', params });
      expect(hello.headers.get('mcp-session-id')).toBeNull();
      expect((await hello.json()).result).toMatchObject({
        protocolVersion,
        instructions: expect.stringContaining('/workspace'),
      });
      expect((await post({ jsonrpc: '2.0', method: 'notifications/initialized' })).status).toBe(202);
      const reply = await post(echo('hi'), { 'mcp-protocol-version': protocolVersion, accept: 'application/json' });
      expect(reply.headers.get('content-type')).toMatch(/^application\/json/);
      expect((await reply.json()).result.structuredContent.stdout).toBe('hi');
    },
  );

  test('speaks 2026-07-28 in plain JSON', async () => {
    const types = new Set<string | undefined>();
    const watching: typeof fetch = async (url, init) => {
      const response = await fetch(url, init);
      types.add(response.headers.get('content-type')?.split(';')[0]);
      return response;
    };
    const client = new Client(identity, MODERN);
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${berth.url}/mcp`), { requestInit, fetch: watching }),
    );
    expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
    expect(client.getInstructions()).toContain('/workspace');
    expect((await client.listTools()).tools[0]?.name).toBe('workspace_info');
    expect(await stdoutThrough(client)).toBe('hello');
    expect([...types]).toEqual(['application/json']);
  });

  test('serves a client built on the first SDK', async () => {
    const client = new ClientV1(identity);
    await client.connect(new HttpTransportV1(new URL(`${berth.url}/mcp`), { requestInit }));
    expect(await client.ping()).toEqual({});
    expect(await stdoutThrough(client)).toBe('hello');
  });

  test('never crosses the replies to requests that share an id', async () => {
    const words = Array.from({ length: 20 }, (_, index) => `word${index}`);
    const replies = await Promise.all(words.map(async (word) => (await post(echo(word))).json()));
    expect(replies.map((reply) => reply.result.structuredContent.stdout)).toEqual(words);
  });

  test('answers a batch, up to its limit', async () => {
    const replies = await (
      await post([echo('a', 1), { jsonrpc: '2.0', method: 'notifications/initialized' }, echo('b', 2)])
    ).json();
    expect(replies.map((reply: any) => [reply.id, reply.result.structuredContent.stdout])).toEqual([
      [1, 'a'],
      [2, 'b'],
    ]);
    expect((await post(Array.from({ length: 33 }, (_, id) => echo('a', id)))).status).toBe(413);
  });

  test.each([
    ['broken JSON', '{"jsonrpc":', 400, -32700],
    ['an empty body', '', 400, -32700],
    ['JSON that is no message', '{"hello":1}', 400, -32600],
    ['null', 'null', 400, -32600],
    ['an empty batch', '[]', 400, -32600],
    ['deep nesting', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 400, -32600],
    ['an unknown method', '{"jsonrpc":"2.0","id":1,"method":"nope"}', 200, -32601],
    ['a call with no name', '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}', 200, -32602],
  ])('gives a coded error for %s, and stays up', async (_name, body, status, code) => {
    const response = await post(body);
    expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
    expect(await berth.sh('printf up')).toBe('up');
  });

  test.each([
    ['broken JSON', '{"jsonrpc":', 400, /JSON/],
    ['a key that would reach a prototype', '{"__proto__":{}}', 400, /JSON/],
    ['too many values', `[${'1,'.repeat(100_001)}1]`, 413, /100000 JSON values/],
    ['deep nesting', `${'['.repeat(90_000)}${']'.repeat(90_000)}`, 413, /nested/],
  ])('refuses a body of 3 MB with %s, and stays up', async (_name, json, status, message) => {
    const response = await post(json + ' '.repeat(3 * 2 ** 20));
    expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringMatching(message)]);
    expect(await berth.sh('printf up')).toBe('up');
  });

  test('writes each of several large bodies whole', async () => {
    const files = ['é', '😀', '"'].map((unit, index) => ({ path: `large-${index}`, content: unit.repeat(1_500_000) }));
    await Promise.all(files.map((file) => berth.call('write_text_file', file)));
    expect(files.map(({ path, content }) => berth.read(path) === content)).toEqual([true, true, true]);
  });

  test('refuses a body over 32 MB by naming the limit, and leaves the file alone', async () => {
    berth.write({ 'big.txt': 'kept' });
    const attempt = berth.call('write_text_file', { path: 'big.txt', content: 'x'.repeat(33 * 2 ** 20) });
    await expect(attempt).rejects.toThrow(/E_TOO_LARGE.*32 MB/);
    expect(berth.read('big.txt')).toBe('kept');
  });

  test('names the revisions it speaks to a client that asks for another', async () => {
    const response = await post(echo('a'), { 'mcp-protocol-version': '2020-01-01' });
    expect(response.status).toBe(400);
    expect((await response.json()).error.message).toContain('2025-11-25');
  });

  test('keeps serving a client that connected before a restart', async () => {
    await berth.restart();
    expect(await berth.sh('printf again')).toBe('again');
  });
});

describe('/sse', () => {
  test('serves a client of the 2024 transport', async () => {
    const client = new ClientV1(identity);
    await client.connect(new SSEClientTransport(new URL(`${berth.url}/sse`), { requestInit }));
    expect(client.getInstructions()).toContain('/workspace');
    expect(await stdoutThrough(client)).toBe('hello');
  });

  test('refuses a message for a stream that is not open', async () => {
    const headers = { ...requestInit.headers, 'content-type': 'application/json' };
    const response = await fetch(`${berth.url}/messages?sessionId=none`, {
      method: 'POST',
      headers,
      body: JSON.stringify(echo('a')),
    });
    expect(response.status).toBe(404);
  });
});

describe('berth stdio', () => {
  async function connect({ dir, env }: Berth, options = {}) {
    const client = new Client(identity, options);
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [MAIN, 'stdio'], cwd: dir, env: env as any }),
    );
    return client;
  }

  test('shares the workspace and the audit log of a running server', async () => {
    const client = await connect(berth, MODERN);
    await new Agent(client).call('write_text_file', { path: 'by-stdio.txt', content: 'hi' });
    await client.close();
    expect(await berth.sh('cat by-stdio.txt')).toBe('hi');
    expect(berth.auditEntries()).toContainEqual(
      expect.objectContaining({ token: 'stdio', tool: 'write_text_file', outcome: 'ok' }),
    );
  });

  test('works with no server, also for a second client after the first has left', async () => {
    const alone = ownBerth();
    const first = await connect(alone);
    const second = await connect(alone);
    await new Agent(first).sh('printf kept > file');
    await first.close();
    await expect.poll(() => new Agent(second).sh('cat file').catch(String)).toBe('kept');
    await second.close();
  });
});
