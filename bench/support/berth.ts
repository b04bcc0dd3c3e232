import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BerthServer, type ServerOptions } from '../../test/support/server.ts';
import { type CallTool, connectOverHttp } from './client.ts';

export interface RunningBerth {
  server: BerthServer;
  call: CallTool;
  /** The default workspace's folder. */
  files: string;
}

/** A sandboxed server with its default settings, but for a rate limit that the benchmark cannot reach. */
export async function withBerth<Result>(
  options: ServerOptions,
  use: (berth: RunningBerth) => Promise<Result>,
): Promise<Result> {
  const server = new BerthServer({ ...options, env: { BERTH_RATE_LIMIT: '100000000', ...options.env } });
  const files = server.env.BERTH_WORKSPACE_DIR ?? join(server.dataDir, 'workspaces/default/files');
  try {
    mkdirSync(files, { recursive: true });
    await server.start();
    const call = await connectOverHttp(`${server.url}/mcp`, server.token);
    const { isolation } = (await call('workspace_info')).structuredContent;
    if (isolation === 'none') throw new Error('The benchmark measures a sandboxed Berth. Install bubblewrap.');
    return await use({ server, call, files });
  } catch (cause) {
    throw new Error(`The benchmark failed. The server's last output:\n${server.output.slice(-4000)}`, { cause });
  } finally {
    await server.dispose();
  }
}
