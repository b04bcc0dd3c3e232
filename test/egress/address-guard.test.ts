import { Duplex, PassThrough } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AddressGuard, AddressRefused, classifyAddress, type Network } from '../../server/lib/network/address-guard.ts';
import { guardedFetch } from '../../server/lib/network/guarded-fetch.ts';
import { canonicalHost, HostPattern, hostPatterns } from '../../server/lib/network/hosts.ts';

const PUBLIC = '93.184.215.14';

/** Nothing here opens a socket, so a broken guard connects to nothing. */
function fakeNetwork(answers: string[][] = [], overrides: Partial<Network> = {}) {
  const dialled: string[][] = [];
  const guard = new AddressGuard({
    resolve: async () => answers.shift() ?? [],
    dial: async (_destination, addresses) => {
      dialled.push(addresses);
      return new PassThrough();
    },
    ownRanges: () => [],
    ...overrides,
  });
  const connect = (host: string, named: string[] = [], port = 443) =>
    guard.connect({ host, port }, { privateHosts: hostPatterns(named) });
  return { guard, dialled, connect };
}

describe('the address guard', () => {
  test.each(
    `0.0.0.0 0 127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. １２７.0.0.1 10.0.0.1 172.16.0.1 172.31.255.255
    192.168.1.1 100.64.0.1 169.254.169.254 168.63.129.16 192.0.0.192 198.18.0.1 192.0.2.1 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 [::1] fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe
    ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::a00:1 2002:a00:1:: 2001:0:1::1 2001:db8::1 100::1
    localhost LOCALHOST. app.localhost`.split(/\s+/),
  )('refuses %s', async (host) => {
    const { connect, dialled } = fakeNetwork([[PUBLIC]]);
    await expect(connect(host)).rejects.toBeInstanceOf(AddressRefused);
    expect(dialled).toEqual([]);
  });

  test.each([PUBLIC, '172.32.0.1', '2606:4700::1111', `::ffff:${PUBLIC}`, `64:ff9b::${PUBLIC}`])(
    'dials a name that resolves to %s',
    async (address) => {
      const { connect, dialled } = fakeNetwork([[address]]);
      await connect('example.test');
      expect(dialled).toEqual([[address]]);
    },
  );

  test('judges a mapped or translated address as the IPv4 address inside it', () => {
    const property = fc.property(fc.ipV4(), fc.constantFrom('::ffff:', '64:ff9b::'), (address, prefix) => {
      expect(classifyAddress(prefix + address)).toBe(classifyAddress(address));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('dials only the public addresses of the one answer that it checked', async () => {
    const { connect, dialled } = fakeNetwork([['10.0.0.1', PUBLIC, 'fe80::1'], ['127.0.0.1']]);
    await connect('rebind.test');
    await expect(connect('rebind.test')).rejects.toMatchObject({ kind: 'private' });
    expect(dialled).toEqual([[PUBLIC]]);
  });

  test("refuses the machine's own address and its IPv6 neighbours", async () => {
    const { connect } = fakeNetwork([], { ownRanges: () => [`${PUBLIC}/32`, '2a02:1:2:3::5/64'] });
    for (const host of [PUBLIC, `::ffff:${PUBLIC}`, '2a02:1:2:3::1'])
      await expect(connect(host)).rejects.toBeInstanceOf(AddressRefused);
  });

  test('allows a private host that is named, on its port only', async () => {
    const { connect, dialled } = fakeNetwork([['10.0.0.1'], ['10.0.0.1'], ['10.1.2.3']]);
    await connect('Registry.Corp.', ['registry.corp:443']);
    await expect(connect('registry.corp', ['registry.corp:443'], 22)).rejects.toBeInstanceOf(AddressRefused);
    await connect('other.corp', ['10.1.0.0/16']);
    expect(dialled).toEqual([['10.0.0.1'], ['10.1.2.3']]);
  });

  test('does not let a named host lead to a metadata service', async () => {
    const { connect } = fakeNetwork([['169.254.169.254']]);
    await expect(connect('a.corp', ['*.corp'])).rejects.toMatchObject({ kind: 'metadata' });
  });

  test('dials a name that does not resolve only where a proxy is trusted to resolve it', async () => {
    await expect(fakeNetwork().connect('far.test')).rejects.toMatchObject({ code: 'ENOTFOUND' });
    const { connect, dialled } = fakeNetwork([[], ['10.0.0.1']], { resolvesElsewhere: () => true });
    await connect('far.test');
    await expect(connect('near.test')).rejects.toBeInstanceOf(AddressRefused);
    expect(dialled).toEqual([[]]);
  });
});

describe('host patterns', () => {
  test.each([
    [' Example.COM. ', 'example.com'],
    ['https://example.com/simple/', 'example.com'],
    ['http://example.com:8080/a?b', 'example.com:8080'],
    ['.example.com', '*.example.com'],
    ['bücher.example', 'xn--bcher-kva.example'],
    ['[::1]:80', '[::1]:80'],
    ['FD00::/8', 'fd00::/8'],
    ...['', '*', 'a b', 'a.*.com', 'a.com:0', 'a.com:99999', 'a.com/path', 'u@a.com', '10.0.0.0/33', '*.10.0.0.1'].map(
      (text) => [text, undefined],
    ),
  ])('reads %j as %j', (text, expected) => {
    expect(HostPattern.parse(text!)?.toString()).toBe(expected);
  });

  test('a wildcard covers subdomains and nothing else', () => {
    const hosts = ['a.example.com', 'a.b.example.com', 'example.com', 'badexample.com', 'a.example.com.evil.test'];
    const pattern = HostPattern.parse('*.example.com')!;
    expect(hosts.filter((host) => pattern.matches({ host, port: 443 }))).toEqual(hosts.slice(0, 2));
  });

  test('a canonical host is its own canonical form', () => {
    const property = fc.property(fc.oneof(fc.string(), fc.domain(), fc.ipV4Extended(), fc.ipV6()), (text) => {
      const host = canonicalHost(text);
      return host === undefined || canonicalHost(host) === host;
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('a guarded fetch', () => {
  function fetchFrom(reply: string, url = 'http://client.test/a.json', timeoutMs = 20_000) {
    const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
    socket.push(reply);
    const { guard } = fakeNetwork([[PUBLIC]], { dial: async () => socket });
    return guardedFetch(guard, new URL(url), { maxBytes: 10, timeoutMs });
  }

  test('returns the reply, and a redirect as it is', async () => {
    const reply = await fetchFrom('HTTP/1.1 302 Found\r\nlocation: /b\r\ncontent-length: 2\r\n\r\nhi');
    expect([reply.status, reply.headers.location, `${reply.body}`]).toEqual([302, '/b', 'hi']);
  });

  test('gives up on a reply that is too long or never ends, and on a private address', async () => {
    await expect(fetchFrom(`HTTP/1.1 200 OK\r\n\r\n${'x'.repeat(11)}`)).rejects.toThrow('longer than 10');
    await expect(fetchFrom('HTTP/1.1 200 OK\r\n\r\nx', undefined, 50)).rejects.toThrow('did not answer in time');
    await expect(fetchFrom('', 'https://[::1]/')).rejects.toBeInstanceOf(AddressRefused);
  });
});
