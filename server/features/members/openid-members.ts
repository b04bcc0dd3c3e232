import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import { emailAddress, type Members } from '../../kernel/identity/members.ts';
import type { Invitations } from './invitations.ts';
import type { MembersSettings } from './settings.ts';

/** The account that the OpenID provider authenticated. */
export interface Account {
  issuer: string;
  subject: string;
  verifiedEmail?: unknown;
}

interface Dependencies {
  settings: MembersSettings;
  audit: AuditLog;
  members: Members;
}

function identityOf({ issuer, subject }: Account): string {
  return `${issuer} ${subject}`;
}

function freeName(members: Members, email: string): string {
  const wanted = email.replace(/@.*|^[^a-z0-9@]+|[^a-z0-9._-]/g, '').slice(0, 50) || 'member';
  let name = wanted;
  for (let count = 2; members.find(name); count++) name = `${wanted}${count}`;
  return name;
}

/** Ties the account to the invitation link's member, whatever its email address. */
export function invitedMember(
  { members }: Dependencies,
  invitations: Invitations,
  secret: string,
  account: Account,
): Member {
  const linked = members.byOpenidIdentity(identityOf(account));
  if (linked && linked.id !== invitations.invitee(secret)?.id)
    throw new BerthError('E_EXISTS', `That account already signs in as ${linked.name}. Use another, or a password.`);
  const member = invitations.redeem(secret);
  if (!member) throw new BerthError('E_DENIED', 'That invitation link no longer works. Ask an owner for another.');
  members.linkOpenidIdentity(member, identityOf(account));
  return member;
}

/**
 * The email address finds the member at the first sign-in only. Later ones use the provider's subject, which is never
 * reassigned.
 */
export function memberFor({ members, settings, audit }: Dependencies, account: Account): Member {
  const linked = members.byOpenidIdentity(identityOf(account));
  if (linked) return linked;
  const email = emailAddress.safeParse(account.verifiedEmail).data;
  if (!email)
    throw new BerthError(
      'E_DENIED',
      'The provider gave no verified email address. Ask an owner for an invitation link.',
    );

  let member = members.byEmail(email);
  if (!member && settings.BERTH_OPENID_DOMAINS.some((domain) => email.endsWith(`@${domain}`))) {
    member = members.add(freeName(members, email), settings.BERTH_OPENID_ROLE, email);
    audit.record({ event: 'member.joined', member: member.name, detail: `${email} as ${member.role}` });
  }
  if (!member) throw new BerthError('E_DENIED', `${email} is not a member here. Ask an owner to add that address.`);
  if (member.openidIdentity?.startsWith(`${account.issuer} `))
    throw new BerthError('E_DENIED', `${email} is tied to another account. Ask an owner for an invitation link.`);
  members.linkOpenidIdentity(member, identityOf(account));
  return member;
}
