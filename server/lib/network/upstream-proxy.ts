import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape as decode } from 'node:querystring';
import { type Destination, formatDestination, HostPattern, isInRange } from './hosts.ts';
import type { ProxySettings } from './settings.ts';

export class UpstreamProxyError extends Error {}

export function upstreamProxyFor(
  { HTTPS_PROXY, HTTP_PROXY, NO_PROXY }: ProxySettings,
  destination: Destination,
  addresses: string[],
): URL | undefined {
  const proxy = destination.port === 80 ? (HTTP_PROXY ?? HTTPS_PROXY) : (HTTPS_PROXY ?? HTTP_PROXY);
  if (!proxy || NO_PROXY.includes('*')) return undefined;
  // Loopback never goes through the proxy, because there it would mean the proxy's machine.
  if (addresses.some((address) => address === '::1' || isInRange(address, '127.0.0.0/8'))) return undefined;
  // By curl's convention an entry covers a name and its subdomains, with or without a leading dot.
  const patterns = NO_PROXY.map((entry) => entry.replace(/^\*?\./, ''))
    .flatMap((entry) => [entry, `*.${entry}`])
    .flatMap((entry) => HostPattern.parse(entry) ?? []);
  const isExempt = [destination.host, ...addresses].some((host) =>
    patterns.some((pattern) => pattern.matches({ ...destination, host })),
  );
  return isExempt ? undefined : new URL(proxy);
}

export async function tunnelThrough(proxy: URL, target: Destination, signal: AbortSignal): Promise<Socket> {
  const request = proxy.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  const authority = formatDestination(target);
  const credentials = Buffer.from(decode(`${proxy.username}:${proxy.password}`)).toString('base64');
  const outgoing = request(proxy.origin, {
    method: 'CONNECT',
    path: authority,
    agent: false,
    // The server name is set, so that the proxy's certificate is not checked against the Host header.
    servername: isIP(proxy.hostname.replace(/[[\]]/g, '')) ? '' : proxy.hostname,
    headers: { host: authority, ...(proxy.username && { 'proxy-authorization': `Basic ${credentials}` }) },
  });
  outgoing.on('error', () => {}).end();
  const connected = once(outgoing, 'connect', { signal }).catch((error: NodeJS.ErrnoException) => {
    outgoing.destroy();
    throw new UpstreamProxyError(`the server's upstream proxy did not answer (${error.code})`);
  });
  const [{ statusCode }, socket, head] = (await connected) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new UpstreamProxyError(`the server's upstream proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
