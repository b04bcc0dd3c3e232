import { once } from 'node:events';
import type { egressStreams } from '../../protocol/egress.ts';
import { PROXY_PORT } from '../../protocol/proxy.ts';
import type { StreamHandlers } from '../handlers.ts';
import { createProxy } from './proxy.ts';
import { Tunnels } from './tunnels.ts';

/** The proxy outlives each link, so a process keeps its network when the server restarts. */
export function egressHandlers(): StreamHandlers<typeof egressStreams> {
  const tunnels = new Tunnels();
  const proxy = createProxy(tunnels);
  return {
    'egress.session': async () => {
      if (!proxy.listening) await once(proxy.listen(PROXY_PORT, '127.0.0.1'), 'listening');
      return { output: {}, serve: (stream) => tunnels.attach(stream) };
    },
  };
}
