import { stringifySetCookie } from 'cookie';

/**
 * Cookies that an app may neither see nor set: Berth's and Cloudflare Access's. The pattern covers nameless cookies,
 * which are sent back as their bare value.
 */
const RESERVED = /^[\s=]*(__host-|__secure-)?(berth[_-]|cf_authorization\b)/i;

function passName(origin: string): string {
  return origin.startsWith('https:') ? '__Host-berth_preview' : 'berth_preview';
}

export function passCookie(origin: string, pass: string, expiresAt: number): string {
  return stringifySetCookie({
    name: passName(origin),
    value: pass,
    path: '/',
    httpOnly: true,
    secure: origin.startsWith('https:'),
    sameSite: 'lax',
    maxAge: Math.ceil((expiresAt - Date.now()) / 1000),
  });
}

export interface PresentedPass {
  secret: string;
  isSecure: boolean;
}

/** There can be several, since a script can add a cookie of the same name on another path. */
export function presentedPasses(header = ''): PresentedPass[] {
  const found = header.matchAll(/(?:^|;)\s*(__Host-)?berth_preview=([\w-]+)/g);
  return [...found].slice(0, 5).map(([, prefix, secret = '']) => ({ secret, isSecure: prefix !== undefined }));
}

/** Split as text, not parsed, so that the app gets its own cookies byte for byte. */
export function appCookies(header = ''): string[] {
  return header
    .split(';')
    .map((pair) => pair.trim())
    .filter((pair) => pair && !RESERVED.test(pair));
}

/** Rewrites an app's `Set-Cookie` headers, so that its cookies stay on its own host. */
export function confineSetCookies(lines: string[]): string[] {
  return lines.filter((line) => !RESERVED.test(line)).map((line) => line.replace(/;\s*domain\s*=[^;]*/gi, ''));
}

/** Removes the cookies that the previous app on a shared origin left on `/`. */
export function expiredAppCookies(origin: string, header: string | undefined): string[] {
  const attributes = `Path=/; Max-Age=0${origin.startsWith('https:') ? '; Secure' : ''}`;
  return appCookies(header).map((pair) => `${pair.split('=')[0]}=; ${attributes}`);
}
