import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** Makes every `*.test` name resolve to loopback in the server, and no other name at all. */
export const TEST_RESOLVER = { NODE_OPTIONS: `--import=${new URL('resolver.mjs', import.meta.url)}` };

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
