import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface Destination {
  /** As `canonicalHost` gives it. */
  host: string;
  port: number;
}

const LONGEST_NAME = 253;
const NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;

/** One spelling for each host: lower case, punycode, no brackets or final dot, and `0x7f.1` as `127.0.0.1`. */
export function canonicalHost(text: string): string | undefined {
  if (text.length > 4 * LONGEST_NAME || /[\s/\\?#@%]/.test(text)) return undefined;
  const bracketed = text.includes(':') && !/^\[.*\]$/.test(text) ? `[${text}]` : text;
  const host = URL.parse(`http://${bracketed}`)?.hostname.replace(/^\[|[\].]$/g, '');
  return host && (isIP(host) || (NAME.test(host) && host.length <= LONGEST_NAME)) ? host : undefined;
}

/** Reads `host:port` or `[address]:port`. */
export function parseDestination(text: string): Destination | undefined {
  const [, name = '', digits] = /^(\[[^\]]*\]|[^:]*):(\d{1,5})$/.exec(text) ?? [];
  const host = canonicalHost(name);
  const port = Number(digits);
  return host && port >= 1 && port <= 65535 ? { host, port } : undefined;
}

/** Where an `http` or `https` address leads. */
export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: canonicalHost(hostname) ?? hostname, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

export function formatDestination({ host, port }: Destination): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** A name, `*.name` or an address, each with an optional port, or a range such as `10.1.0.0/16`. */
export class HostPattern {
  private constructor(
    private readonly host: string,
    private readonly kind: 'exact' | 'subdomains' | 'range',
    private readonly port?: number,
  ) {}

  /** Also takes a pasted URL, for its host and any port that it spells out. */
  static parse(typed: string): HostPattern | undefined {
    const text = typed.trim().replace(/^[a-z+]+:\/\/([^/?#]*).*$/i, '$1');
    const [first = ''] = text.split('/', 1);
    if (isIP(first) && ipaddr.isValidCIDR(text)) return new HostPattern(text.toLowerCase(), 'range');
    const name = text.replace(/^\*?\./, '');
    const { host, port } = parseDestination(name) ?? { host: canonicalHost(name) };
    if (!host || (name !== text && isIP(host))) return undefined;
    return new HostPattern(host, name === text ? 'exact' : 'subdomains', port);
  }

  matches({ host, port }: Destination): boolean {
    if (this.port !== undefined && this.port !== port) return false;
    if (this.kind === 'range') return isIP(host) !== 0 && isInRange(host, this.host);
    return this.kind === 'exact' ? host === this.host : host.endsWith(`.${this.host}`);
  }

  toString(): string {
    const host = this.kind === 'subdomains' ? `*.${this.host}` : this.host;
    return this.port === undefined ? host : formatDestination({ host, port: this.port });
  }
}

export function isInRange(address: string, range: string): boolean {
  const parsed = ipaddr.process(address);
  const [base, bits] = ipaddr.parseCIDR(range);
  return parsed.kind() === base.kind() && parsed.match(base, bits);
}

/** For lists that settings have already checked. */
export function hostPatterns(texts: string[]): HostPattern[] {
  return texts.flatMap((text) => HostPattern.parse(text) ?? []);
}
