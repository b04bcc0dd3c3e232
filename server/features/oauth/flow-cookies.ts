import type { KoaContextWithOIDC } from 'oidc-provider';
import { HOUR_MS } from '../../lib/time.ts';

type Context = Pick<KoaContextWithOIDC, 'cookies' | 'get'>;

/** Older flows lose their cookie, so that a client that opens tab after tab cannot make every request too large. */
const OPEN_FLOWS = 10;
const OPTIONS = { httpOnly: true, sameSite: 'lax', path: '/', signed: true } as const;

/**
 * Ties each consent page to the browser that started its flow. The provider has one cookie for that, which a second
 * tab would replace, so each flow gets its own. Over HTTPS the `__Host-` prefix keeps a sibling host from setting one.
 */
export class FlowCookies {
  private readonly prefix: string;

  constructor(issuer: string) {
    this.prefix = `${issuer.startsWith('https:') ? '__Host-' : ''}berth_flow_`;
  }

  add(context: Context, uid: string): void {
    // Browsers send the oldest cookie first.
    const open = context.get('cookie').match(new RegExp(`(?<=^|; )${this.prefix}[\\w-]+(?==)`, 'g')) ?? [];
    for (const name of open.slice(0, 1 - OPEN_FLOWS)) context.cookies.set(name, null, OPTIONS);
    context.cookies.set(this.prefix + uid, uid, { ...OPTIONS, maxAge: HOUR_MS });
  }

  has(context: Context, uid: string): boolean {
    return /^[\w-]+$/.test(uid) && context.cookies.get(this.prefix + uid, { signed: true }) === uid;
  }
}
