import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type CallTool, connectOverHttp, type ForeignTool } from './client.ts';

/** Parses a request and answers with a constant, after running `true` if asked. No loader makes it slow to fork. */
const BARE_ROUTE = `const { spawn } = require('node:child_process');
const { once } = require('node:events');
const app = require('fastify')();
app.post('/mcp', async ({ body }) => {
  if (body.params?.arguments?.isCommand) await once(spawn('/bin/bash', ['-c', 'true'], { stdio: ['ignore', 'pipe', 'pipe'] }), 'close');
  return { jsonrpc: '2.0', id: body.id, result: { content: [] } };
});
app.listen({ port: 0, host: '127.0.0.1' }).then(console.log);`;

/** Runs a program to its end as Node would for a tool, reading both its streams. Returns what it printed. */
export async function run(program: string, args: string[], cwd?: string): Promise<string> {
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const [exitCode] = await once(child, 'close');
  if (exitCode !== 0) throw new Error(`${program} failed: ${output.slice(-2000)}`);
  return output;
}

export async function startBareRoute(): Promise<{ call: CallTool<ForeignTool>; stop(): void }> {
  const child = spawn(process.execPath, ['-e', BARE_ROUTE], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [url] = await once(child.stdout, 'data');
  return {
    call: await connectOverHttp<ForeignTool>(`${String(url).trim()}/mcp`, 'none'),
    stop: () => void child.kill(),
  };
}
