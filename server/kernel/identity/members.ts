import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { newId } from '../../lib/ids.ts';
import type { Database } from '../store/database.ts';
import { type Member, OWNER_ID, type Role } from './caller.ts';

export const memberName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9._-]{0,62}$/, {
    error:
      'expected up to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit, with no spaces or accents',
  });

export const emailAddress = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.email({ error: 'expected an email address' }).max(254));

export interface MemberRecord extends Member {
  email: string | null;
  passwordHash: string | null;
  /** The issuer and subject under which the team's OpenID provider knows them. */
  openidIdentity: string | null;
  createdAt: number;
  signedInAt: number | null;
}

const SELECT = `SELECT id, name, role, email, password_hash AS passwordHash, openid_identity AS openidIdentity,
  created_at AS createdAt, signed_in_at AS signedInAt FROM members`;

export function asMember({ id, name, role }: Member): Member {
  return { id, name, role };
}

export class Members {
  constructor(private readonly database: Database) {}

  all(): MemberRecord[] {
    return this.database.prepare<[], MemberRecord>(`${SELECT} ORDER BY created_at, name`).all();
  }

  byId(id: string): MemberRecord | undefined {
    return this.where('id', id);
  }

  byEmail(email: string): MemberRecord | undefined {
    return this.where('email', email);
  }

  byOpenidIdentity(identity: string): MemberRecord | undefined {
    return this.where('openid_identity', identity);
  }

  /** By name or email address, as a person types it. */
  find(nameOrEmail: string): MemberRecord | undefined {
    return this.where(nameOrEmail.includes('@') ? 'email' : 'name', nameOrEmail.trim());
  }

  get(nameOrEmail: string): MemberRecord {
    const member = this.find(nameOrEmail);
    if (member) return member;
    throw new BerthError('E_NOT_FOUND', `There is no member "${nameOrEmail.slice(0, 70)}". See \`berth member list\`.`);
  }

  add(name: string, role: Role, email?: string): MemberRecord {
    if (this.find(name)) throw new BerthError('E_EXISTS', `There is already a member "${name}". Choose another name.`);
    this.requireFreeEmail(email);
    this.database
      .prepare('INSERT INTO members (id, name, role, email, created_at) VALUES (?, ?, ?, ?, ?)')
      .run(newId('mem'), name, role, email ?? null, Date.now());
    return this.get(name);
  }

  /** A new address unlinks the member from the account at the OpenID provider that had the old one. */
  change(member: MemberRecord, { role = member.role, email = member.email }: Partial<MemberRecord>): MemberRecord {
    if (role !== 'owner') this.requireNotBuiltIn(member);
    if (email !== member.email) this.requireFreeEmail(email);
    this.database
      .prepare('UPDATE members SET role = ?, email = ?, openid_identity = ? WHERE id = ?')
      .run(role, email, email === member.email ? member.openidIdentity : null, member.id);
    return this.get(member.name);
  }

  remove(member: Member): void {
    this.requireNotBuiltIn(member);
    this.database.prepare('DELETE FROM members WHERE id = ?').run(member.id);
  }

  setPasswordHash(member: Member, hash: string): void {
    this.database.prepare('UPDATE members SET password_hash = ? WHERE id = ?').run(hash, member.id);
  }

  linkOpenidIdentity(member: Member, identity: string): void {
    this.database.prepare('UPDATE members SET openid_identity = ? WHERE id = ?').run(identity, member.id);
  }

  noteSignIn(member: Member): void {
    this.database.prepare('UPDATE members SET signed_in_at = ? WHERE id = ?').run(Date.now(), member.id);
  }

  private where(column: 'id' | 'name' | 'email' | 'openid_identity', value: string): MemberRecord | undefined {
    return this.database.prepare<[string], MemberRecord>(`${SELECT} WHERE ${column} = ?`).get(value);
  }

  private requireFreeEmail(email: string | null | undefined): void {
    const holder = email && this.byEmail(email);
    if (holder) throw new BerthError('E_EXISTS', `${holder.name} has that email address. Give another.`);
  }

  private requireNotBuiltIn({ id }: Member): void {
    if (id !== OWNER_ID) return;
    throw new BerthError(
      'E_CONFLICT',
      'The member "owner" is who the command line acts as, so it stays, and stays an owner. Revoke its tokens instead.',
    );
  }
}
