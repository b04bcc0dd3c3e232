import formBody from '@fastify/formbody';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { type Html, html } from '../../kernel/http/page.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { onlyReads, type Sessions } from '../../kernel/identity/sessions.ts';
import { HttpError } from '../../lib/http-error.ts';
import type { MembersSettings } from './settings.ts';

export const HOME_PATH = '/console';
export const PUBLIC_FORM = { config: { access: 'public' }, bodyLimit: 64 * 1024 } as const;

interface Dependencies {
  audit: AuditLog;
  members: Members;
  sessions: Sessions;
}

/**
 * Accepts sign-in forms only from Berth's own pages, so that another site cannot sign a person in to an account of its
 * choice.
 */
export async function acceptOwnForms(app: FastifyInstance, { sessions }: Dependencies): Promise<void> {
  await app.register(formBody);
  app.addHook('onRequest', async ({ raw }) => {
    if (onlyReads(raw) || sessions.isFromOwnPage(raw)) return;
    throw new HttpError(403, 'E_DENIED', "This form was not sent from Berth's own page. Open that page and try again.");
  });
}

/** Limits a redirect target to a path on this server. */
export function localPath(wanted: string): string {
  const base = 'http://berth.invalid';
  if (!wanted.startsWith('/') || !URL.canParse(wanted, base)) return HOME_PATH;
  const { origin, pathname, search, hash } = new URL(wanted, base);
  return origin === base && !pathname.startsWith('//') ? pathname + search + hash : HOME_PATH;
}

export function providerButton(
  { BERTH_OPENID_ISSUER: issuer }: MembersSettings,
  fields: { next?: string; invitation?: string },
): Html | undefined {
  if (!issuer) return undefined;
  const inputs = Object.entries(fields).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return html`<form method="post" action="/sign-in/openid">${inputs}
<button class="secondary">Continue with ${new URL(issuer).hostname}</button></form>`;
}

export function signIn(
  { sessions, members, audit }: Dependencies,
  request: FastifyRequest,
  reply: FastifyReply,
  { member, method, next }: { member: Member; method: string; next: string },
): FastifyReply {
  members.noteSignIn(member);
  audit.record({ event: 'sign-in', member: member.name, address: request.ip, outcome: 'ok', detail: method });
  return reply
    .header('set-cookie', sessions.begin(request.raw, member))
    .header('cache-control', 'no-store')
    .redirect(localPath(next), 303);
}
