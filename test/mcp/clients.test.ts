import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ALWAYS_READ, composeInstructions } from '../../server/app/mcp/instructions.ts';
import { Agent } from '../support/agent.ts';
import { useBerth } from '../support/berth.ts';
import { MAIN } from '../support/paths.ts';

const berth = useBerth();
const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } } as const;
const POINTER = /workspace_info before you work/;

const http = (path: string, headers = {}) =>
  [
    new URL(berth.url + path),
    { requestInit: { headers: { authorization: `Bearer ${berth.token}`, ...headers } } },
  ] as const;
const stdio = () =>
  new StdioClientTransport({ command: process.execPath, args: [MAIN, 'stdio'], cwd: berth.dir, env: berth.env as any });

const WAYS: Record<string, (name: string) => [any, unknown]> = {
  'a 2025 revision, by User-Agent': (name) => [
    new Client({ name, version: '1' }),
    new StreamableHTTPClientTransport(...http('/mcp', { 'user-agent': `${name}/0.165.0` })),
  ],
  '2026-07-28': (name) => [
    new Client({ name, version: '1' }, MODERN),
    new StreamableHTTPClientTransport(...http('/mcp')),
  ],
  '/sse': (name) => [new Client({ name, version: '1' }), new SSEClientTransport(...http('/sse'))],
  stdio: (name) => [new Client({ name, version: '1' }), stdio()],
  'stdio in 2026-07-28': (name) => [new Client({ name, version: '1' }, MODERN), stdio()],
};

test.each(Object.keys(WAYS))('over %s, Codex alone gets an image with no structuredContent beside it', async (way) => {
  berth.write({ 'dot.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>' });
  async function connect(name: string) {
    const [client, transport] = WAYS[way]!(name);
    await client.connect(transport);
    onTestFinished(() => client.close());
    return new Agent(client);
  }
  const [codex, other] = [await connect('codex-mcp-client'), await connect('another-client')];
  const usual = await other.call('read_media_file', { path: 'dot.svg' });
  expect(usual).toMatchObject({ data: { width: 8 }, images: [{ type: 'image' }] });
  expect(await codex.call('read_media_file', { path: 'dot.svg' })).toEqual({ ...usual, data: undefined });
  expect(await codex.sh('printf structured')).toBe('structured');
});

describe('the instructions', () => {
  async function instructionsWith(orders: string) {
    expect((await berth.cli('policy', 'orders', orders)).exitCode).toBe(0);
    return (await berth.connect(berth.token)).client.getInstructions()!;
  }

  test('hold short orders in what every client reads, and point to long ones', async () => {
    const short = 'Write tests first. '.repeat(30).trim();
    const fitting = await instructionsWith(short);
    expect(fitting.slice(0, 2048)).toContain(short);
    expect(fitting).not.toMatch(POINTER);

    const long = 'Keep it simple. '.repeat(120).trim();
    const overflowing = await instructionsWith(long);
    expect(overflowing.slice(0, 2048)).toMatch(POINTER);
    expect(overflowing).toContain(long);
    expect((await berth.call('workspace_info')).text).toContain(long);
  });

  test('lose no section, and cut none before the pointer, whatever the features add', () => {
    const lengths = fc.array(fc.integer({ min: 1, max: 1200 }), { maxLength: 6 });
    const property = fc.property(fc.boolean(), lengths, (isCompact, sizes) => {
      const sections = sizes.map((size, index) => `<${index}${'x'.repeat(size)}>`);
      const text = composeInstructions(isCompact, sections);
      for (const section of sections) expect(text).toContain(section);
      const read = text.slice(0, ALWAYS_READ);
      expect(read.startsWith(composeInstructions(isCompact, []))).toBe(true);
      if (read !== text) expect(read).toMatch(/standing orders in full\./);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
