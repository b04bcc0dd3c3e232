import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { canonicalHost, type Destination, type HostPattern, isInRange } from './hosts.ts';

/** The guard's access to DNS and sockets, as an interface so that a test can replace it. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  /** Connects to one of `addresses`, and never looks the host up again. */
  dial(destination: Destination, addresses: string[], signal: AbortSignal): Promise<Duplex>;
  /** Ranges that look public but are this machine or its own network. */
  ownRanges(): string[];
  /** Whether a name that does not resolve here may be dialled with no address, for an upstream proxy to resolve. */
  resolvesElsewhere?(destination: Destination): boolean;
}

export interface ConnectOptions {
  /** Hosts that may have a private address. */
  privateHosts?: HostPattern[];
  signal?: AbortSignal;
}

/** `metadata` stands for all link-local addresses, and for the others at which clouds hand out credentials. */
export type AddressKind = 'public' | 'private' | 'metadata';

export class AddressRefused extends Error {
  constructor(
    readonly destination: Destination,
    readonly kind: Exclude<AddressKind, 'public'>,
  ) {
    super(`${destination.host} has no public address`);
  }
}

const CONNECT_TIMEOUT_MS = 20_000;
const METADATA_RANGES = [
  '169.254.0.0/16',
  'fe80::/10',
  '168.63.129.16/32', // Azure
  '100.100.100.200/32', // Alibaba Cloud
  '192.0.0.192/32', // Oracle Cloud
  'fd00:ec2::/32', // AWS
  'fd20:ce::254/128', // Google Cloud
];
const NAT64 = '64:ff9b::/96';
const GLOBAL_UNICAST = '2000::/3';

/** A mapped or NAT64 address counts as the IPv4 address that it carries. 6to4, Teredo and the like are never public. */
export function classifyAddress(text: string, ownRanges: string[] = []): AddressKind {
  const address = canonicalHost(text.replace(/%.*/s, ''));
  if (!address || !isIP(address)) return 'private';
  const parsed = ipaddr.process(address);
  if (isInRange(address, NAT64)) return classifyAddress(parsed.toByteArray().slice(12).join('.'), ownRanges);
  if (METADATA_RANGES.some((range) => isInRange(address, range))) return 'metadata';
  const isGlobal = parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || isInRange(address, GLOBAL_UNICAST));
  return isGlobal && !ownRanges.some((range) => isInRange(address, range)) ? 'public' : 'private';
}

/** Resolves once, checks, and dials what it checked, so that no second answer from DNS can lead anywhere else. */
export class AddressGuard {
  constructor(private readonly network: Network) {}

  /** Throws `AddressRefused`, or the network's own error. */
  async connect(asked: Destination, { privateHosts = [], signal }: ConnectOptions = {}): Promise<Duplex> {
    const host = canonicalHost(asked.host);
    if (!host) throw new Error('That is no host name or address');
    const destination = { host, port: asked.port };
    const deadline = AbortSignal.any([AbortSignal.timeout(CONNECT_TIMEOUT_MS), ...(signal ? [signal] : [])]);
    const allowed = await this.allowedAddresses(destination, privateHosts);
    deadline.throwIfAborted();
    return this.network.dial(destination, allowed, deadline);
  }

  /** What `connect` would dial for a canonical host. It throws as `connect` does. */
  async allowedAddresses(destination: Destination, privateHosts: HostPattern[]): Promise<string[]> {
    const addresses = await this.addressesOf(destination);
    const ownRanges = this.network.ownRanges();
    const isNamed = (name: string): boolean =>
      privateHosts.some((each) => each.matches({ ...destination, host: name }));
    const allowed = addresses.filter((address) => {
      const kind = classifyAddress(address, ownRanges);
      // A metadata address is allowed only if it is listed itself, because whoever controls a listed name could point
      // it there.
      return kind === 'public' || isNamed(address) || (kind === 'private' && isNamed(destination.host));
    });
    if (allowed.length === 0 && addresses.length > 0) {
      const isMetadata = addresses.some((address) => classifyAddress(address) === 'metadata');
      throw new AddressRefused(destination, isMetadata ? 'metadata' : 'private');
    }
    return allowed;
  }

  /** Why a destination is refused, if that is clear without a look-up. */
  refusalWithoutLookup({ host }: Destination): AddressRefused['kind'] | undefined {
    const kind = isIP(host) ? classifyAddress(host, this.network.ownRanges()) : 'public';
    return kind === 'public' ? undefined : kind;
  }

  private async addressesOf(destination: Destination): Promise<string[]> {
    const { host } = destination;
    if (isIP(host)) return [host];
    if (/(^|\.)localhost$/.test(host)) return ['127.0.0.1', '::1'];
    try {
      const addresses = await this.network.resolve(host);
      if (addresses.length > 0) return addresses;
      throw Object.assign(new Error(`${host} has no address`), { code: 'ENOTFOUND' });
    } catch (error) {
      if (this.network.resolvesElsewhere?.(destination)) return [];
      throw error;
    }
  }
}
