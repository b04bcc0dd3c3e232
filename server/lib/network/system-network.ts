import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Duplex } from 'node:stream';
import type { Network } from './address-guard.ts';
import type { Destination } from './hosts.ts';
import type { ProxySettings } from './settings.ts';
import { tunnelThrough, upstreamProxyFor } from './upstream-proxy.ts';

/** This machine's resolver and sockets, by way of its upstream proxy if it has one. */
export function systemNetwork(settings: ProxySettings): Network {
  const byName = settings.BERTH_PROXY_BY_NAME;
  return {
    resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
    dial(destination, addresses, signal): Promise<Duplex> {
      const proxy = upstreamProxyFor(settings, destination, addresses);
      if (!proxy) return dialDirectly(destination, addresses, signal);
      // IPv4 is preferred, because nearly all proxies have it and there is no way to tell whether one has IPv6.
      const host = byName ? destination.host : (addresses.find((each) => isIP(each) === 4) ?? (addresses[0] as string));
      return tunnelThrough(proxy, { host, port: destination.port }, signal);
    },
    // This machine's IPv6 prefixes count as private, because the devices of a home network have global addresses in
    // them.
    ownRanges: () =>
      Object.values(networkInterfaces())
        .flatMap((entries) => entries ?? [])
        .map(({ family, address }) => `${address}/${family === 'IPv6' ? 64 : 32}`),
    resolvesElsewhere: (destination) => byName && upstreamProxyFor(settings, destination, []) !== undefined,
  };
}

async function dialDirectly({ port }: Destination, addresses: string[], signal: AbortSignal): Promise<Duplex> {
  const answers = addresses.map((address) => ({ address, family: isIP(address) }));
  const checked: LookupFunction = (_host, _options, done) => process.nextTick(done, null, answers);
  const socket = connect({
    // A placeholder name, which makes Node call `lookup` and try each checked address in turn.
    host: 'checked.invalid',
    port,
    lookup: checked,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 2000,
    allowHalfOpen: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
  try {
    await once(socket, 'connect', { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
