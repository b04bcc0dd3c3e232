import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { type CallTool, connectOverHttp } from './client.ts';

/** Runs a program to its end as Node would for a tool, reading both its streams. Returns what it printed. */
export async function run(program: string, args: string[], cwd?: string): Promise<string> {
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const [exitCode] = await once(child, 'close');
  if (exitCode !== 0) throw new Error(`${program} failed: ${output.slice(-2000)}`);
  return output;
}

export async function startBareRoute(): Promise<{ call: CallTool; stop(): void }> {
  const script = fileURLToPath(new URL('floor-server.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [url] = await once(child.stdout, 'data');
  return { call: await connectOverHttp(`${String(url).trim()}/mcp`, 'none'), stop: () => void child.kill() };
}
