import type { IncomingMessage } from 'node:http';
import { parse, serialize } from 'cookie';
import type { Addresses } from '../addresses.ts';

/** The origin that the person's browser shows. TLS always ends at a proxy, so the socket cannot tell. */
export function originOf({ headers }: IncomingMessage, addresses: Addresses): string {
  const host = headers.host?.toLowerCase();
  if ([host, headers['x-forwarded-host']].some((each) => `https://${each}` === addresses.publicUrl))
    return addresses.publicUrl;
  return `${headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${host}`;
}

/** A cookie of Berth's own origin. Over HTTPS it has the `__Host-` prefix, so that a preview on a sibling name cannot set it. */
export class HostCookie {
  constructor(
    private readonly name: string,
    private readonly addresses: Addresses,
  ) {}

  read(request: IncomingMessage): string | undefined {
    return parse(request.headers.cookie ?? '')[this.nameFor(request)];
  }

  /** The value of a `Set-Cookie` header. */
  set(request: IncomingMessage, value: string, lifetimeMs: number): string {
    const name = this.nameFor(request);
    // `SameSite` is Lax, because people arrive from other sites: from a chat to an approval, from a client to the
    // consent page.
    return serialize(name, value, {
      path: '/',
      httpOnly: true,
      sameSite: 'lax',
      secure: name !== this.name,
      maxAge: lifetimeMs / 1000,
    });
  }

  clear(request: IncomingMessage): string {
    return this.set(request, '', 0);
  }

  private nameFor(request: IncomingMessage): string {
    return originOf(request, this.addresses).startsWith('https:') ? `__Host-${this.name}` : this.name;
  }
}
