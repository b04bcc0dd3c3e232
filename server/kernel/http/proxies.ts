import { BlockList, isIPv6 } from 'node:net';
import type { Settings } from '../settings/settings.ts';

const NAMED_RANGES: Record<string, string[]> = {
  loopback: ['127.0.0.0/8', '::1'],
  private: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'],
};

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/**
 * Only a listed peer is trusted to give a client's address. Hops behind it are not, because one could be a client on
 * the same network.
 */
export function trustedProxies(settings: Settings): (address: string | undefined, hop: number) => boolean {
  const proxies = new BlockList();
  for (const range of settings.BERTH_TRUSTED_PROXIES.flatMap((entry) => NAMED_RANGES[entry] ?? entry)) {
    const [address = '', prefix] = range.split('/');
    if (prefix === undefined) proxies.addAddress(address, familyOf(address));
    else proxies.addSubnet(address, Number(prefix), familyOf(address));
  }
  return (address, hop) => hop === 0 && address !== undefined && proxies.check(address, familyOf(address));
}
