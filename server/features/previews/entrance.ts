import type { IncomingMessage } from 'node:http';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { hostnameOf } from '../../lib/network/hostnames.ts';
import { expiredAppCookies, passCookie, presentedPasses } from './cookies.ts';
import { isFromOtherOrigin } from './headers.ts';
import { type Answer, invitationPage, type Notice } from './pages.ts';
import type { Previews } from './previews.ts';
import type { Key, Preview } from './records.ts';

export interface Visit {
  key: Key;
  preview: Preview;
  workspace: Workspace;
}

interface Dependencies {
  audit: AuditLog;
  addresses: Addresses;
}

/** Decides who gets into a preview, and exchanges preview links for cookies. */
export class Entrance {
  constructor(
    private readonly deps: Dependencies,
    private readonly previews: Previews,
  ) {}

  /** The visit that a request's cookie allows, if any. */
  admit({ headers }: IncomingMessage): Visit | undefined {
    for (const { secret, isSecure } of presentedPasses(headers.cookie)) {
      const visit = this.visitWith(this.previews.records.findKey('pass', secret), headers.host);
      // Over HTTPS only the prefixed cookie counts, because a sibling host could have set the other.
      if (typeof visit === 'object' && isSecure === visit.preview.origin.startsWith('https:')) return visit;
    }
    return undefined;
  }

  isAuthorized({ key, preview }: Visit): boolean {
    return typeof this.visitWith(key, new URL(preview.origin).host) === 'object';
  }

  /** Answers a request that has no valid cookie. */
  refuseVisit({ headers, method, url = '/' }: IncomingMessage): Answer {
    const live = this.previews.liveAt(hostnameOf(headers.host));
    const team = live.findLast(({ access }) => access === 'team');
    const isNavigation = method === 'GET' && (headers['sec-fetch-dest'] ?? 'document') === 'document';
    if (!team || !isNavigation) return live.length > 0 ? 'private' : 'vacant';
    return { location: `${this.deps.addresses.publicUrl}/previews/${team.id}/enter?to=${encodeURIComponent(url)}` };
  }

  followLink(request: IncomingMessage, address: string): Answer {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    const secret = query.get('key') ?? '';
    const visit = this.visitWith(this.previews.records.findKey('link', secret), request.headers.host);
    if (typeof visit === 'string') return visit;
    const { key, preview, workspace } = visit;
    const to = query.get('to') ?? '';
    const location = preview.origin + (/^\/[!-~]*$/.test(to) ? to : '/');
    if (this.admit(request)?.preview.id === preview.id) return { location };
    if (key.usedAt !== null) return 'used';
    // A member's preview link needs no click, because it goes straight from Berth to the browser and nothing else
    // fetches it.
    const isClaimed = request.method === 'POST' || (request.method === 'GET' && key.visitorId !== null);
    if (!isClaimed) return invitationPage(preview.expiresAt);
    if (isFromOtherOrigin(request, preview.origin)) return 'otherOrigin';

    this.previews.records.markUsed(secret);
    const pass = this.previews.records.addKey('pass', { ...key, expiresAt: preview.expiresAt });
    const member = key.visitorId === null ? undefined : this.previews.member(key.visitorId)?.name;
    this.deps.audit.record({ event: 'preview.opened', member, address, workspace: workspace.name, detail: preview.id });
    const cookie = passCookie(preview.origin, pass, preview.expiresAt);
    if (!this.previews.origins.shared) return { location, 'set-cookie': cookie };
    return {
      location,
      'set-cookie': [...expiredAppCookies(preview.origin, request.headers.cookie), cookie],
      // Cookies are not cleared this way, because that would clear those of the whole site, including Berth's.
      'clear-site-data': '"cache", "storage"',
    };
  }

  private visitWith(key: Key | undefined, host: string | undefined): Visit | Notice {
    const preview = key && this.previews.records.find(key.previewId);
    if (!key || !preview || new URL(preview.origin).hostname !== hostnameOf(host)) return 'unknown';
    if (preview.stoppedAt === null && Math.min(key.expiresAt, preview.expiresAt) <= Date.now()) return 'expired';
    const workspace = this.previews.workspaceOf(preview);
    if (!workspace) return 'stopped';
    if (key.visitorId === null) return { key, preview, workspace };
    const visitor = this.previews.member(key.visitorId);
    return visitor && this.previews.mayOpen(visitor, preview) ? { key, preview, workspace } : 'private';
  }
}
