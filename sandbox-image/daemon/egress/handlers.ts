import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { egressOperations, egressStreams } from '../../protocol/egress.ts';
import { PROXY_PORT, proxyEnvironment } from '../../protocol/proxy.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import { Forwards } from './forwards.ts';
import { javaOptions } from './java.ts';
import { installPrograms } from './programs.ts';
import { createProxy } from './proxy.ts';
import { Routes } from './routes.ts';
import { installTrust } from './trust.ts';
import { Tunnels } from './tunnels.ts';

/** The proxy outlives each link, so a process keeps its network when the server restarts. */
export function egressHandlers({ environment, stateDir, bundleDir }: DaemonContext): {
  calls: Handlers<typeof egressOperations>;
  streams: StreamHandlers<typeof egressStreams>;
} {
  const folder = join(stateDir, 'network');
  const tunnels = new Tunnels();
  const routes = new Routes(tunnels);
  const proxy = createProxy(routes, new Forwards(routes));

  async function listen(port: number): Promise<number> {
    if (!proxy.listening) await once(proxy.listen(port, '127.0.0.1'), 'listening');
    return (proxy.address() as AddressInfo).port;
  }

  return {
    calls: {
      'egress.configure': async ({ proxied, authorities, keyHash }) => {
        routes.configure(proxied, authorities);
        const isFenced = proxied === 'all';
        // A workspace with a network of its own may share its loopback with others, so it takes any free port.
        const port = isFenced || proxied.length > 0 ? await listen(isFenced ? PROXY_PORT : 0) : undefined;
        const trust = authorities ? await installTrust(folder, authorities) : undefined;
        const programs = isFenced ? installPrograms(folder, bundleDir) : undefined;
        environment.configureNetwork((all, configured) => {
          const proxying = port && !all.HTTPS_PROXY && !all.https_proxy ? proxyEnvironment(port) : {};
          const isProxied = port && { ...all, ...proxying }.HTTPS_PROXY === proxyEnvironment(port).HTTPS_PROXY;
          const java = javaOptions(isProxied ? port : undefined, trust?.javaStore);
          return {
            ...proxying,
            ...trust?.variables,
            ...(keyHash && { BERTH_BROKER_KEY_HASH: keyHash }),
            ...configured,
            ...(java && { JAVA_TOOL_OPTIONS: `${java} ${all.JAVA_TOOL_OPTIONS ?? ''}`.trim() }),
            ...(programs && { PATH: `${programs}:${all.PATH}` }),
          };
        });
        return {};
      },
    },
    streams: {
      'egress.session': async () => {
        await listen(PROXY_PORT);
        return { output: {}, serve: (stream) => tunnels.attach(stream) };
      },
    },
  };
}
