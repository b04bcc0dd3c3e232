import type { IncomingMessage } from 'node:http';
import { hashSecret, newSecret } from '../../lib/ids.ts';
import { DAY_MS } from '../../lib/time.ts';
import type { Addresses } from '../addresses.ts';
import type { Database, Statement } from '../store/database.ts';
import type { Member } from './caller.ts';
import { HostCookie, originOf } from './cookies.ts';

const LIFETIME_MS = 14 * DAY_MS;

export function onlyReads({ method, headers }: IncomingMessage): boolean {
  return (method === 'GET' || method === 'HEAD') && headers.upgrade === undefined;
}

/** Where to send a browser that has to sign in first. `next` is a path on this server. */
export function signInPath(next: string): string {
  return `/sign-in?${new URLSearchParams({ next })}`;
}

/** Browsers that are signed in. */
export class Sessions {
  private readonly cookie: HostCookie;
  private readonly findLive: Statement<[Buffer, number], Member>;

  constructor(
    private readonly database: Database,
    private readonly addresses: Addresses,
  ) {
    this.cookie = new HostCookie('berth_session', addresses);
    this.findLive = database.prepare(
      'SELECT id, name, role FROM sessions JOIN members ON id = member_id WHERE hash = ? AND expires_at > ?',
    );
  }

  /**
   * Who is signed in. For a change or a WebSocket, the session counts only if one of Berth's own pages sent the
   * request.
   */
  identify(request: IncomingMessage): Member | undefined {
    const secret = this.cookie.read(request);
    if (!secret || !(onlyReads(request) || this.isFromOwnPage(request))) return undefined;
    return this.findLive.get(hashSecret(secret), Date.now());
  }

  /**
   * Checks where the request came from, because previews are same-site and `SameSite` does not keep their requests out.
   */
  isFromOwnPage(request: IncomingMessage): boolean {
    return request.headers.origin === originOf(request, this.addresses);
  }

  /** Whom a sign-in of this member would stand for now. */
  memberWithId(id: string): Member | undefined {
    return this.database.prepare<[string], Member>('SELECT id, name, role FROM members WHERE id = ?').get(id);
  }

  /** Returns the `Set-Cookie` header. */
  begin(request: IncomingMessage, member: Member): string {
    const secret = newSecret('ses');
    this.database
      .prepare('DELETE FROM sessions WHERE expires_at <= ? OR hash = ?')
      .run(Date.now(), this.hashOf(request));
    this.database
      .prepare('INSERT INTO sessions VALUES (?, ?, ?)')
      .run(hashSecret(secret), member.id, Date.now() + LIFETIME_MS);
    return this.cookie.set(request, secret, LIFETIME_MS);
  }

  /** Returns the `Set-Cookie` header. */
  end(request: IncomingMessage): string {
    this.database.prepare('DELETE FROM sessions WHERE hash = ?').run(this.hashOf(request));
    return this.cookie.clear(request);
  }

  endAllOf(member: Member, spared?: IncomingMessage): void {
    this.database
      .prepare('DELETE FROM sessions WHERE member_id = ? AND hash IS NOT ?')
      .run(member.id, spared ? this.hashOf(spared) : null);
  }

  private hashOf(request: IncomingMessage): Buffer {
    return hashSecret(this.cookie.read(request) ?? '');
  }
}
