import { z } from 'zod';
import type { Member } from '../../../kernel/identity/caller.ts';

export const FORGE_KINDS = ['github', 'gitlab', 'gitea'] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];

export const account = z.object({ login: z.string(), name: z.string(), email: z.string() });
export type Account = z.output<typeof account>;

/** Where a forge is. */
export interface Site {
  kind: ForgeKind;
  /** With no slash at the end. It may have a path, as in `https://example.com/gitea`. */
  url: string;
}

export interface ConnectionSettings extends Site {
  /** Whose token it is, as the forge last said. */
  account: Account;
  /** Such as `team/app` or `team/*`. Empty: all that the token reaches. */
  repositories: string[];
  readOnly: boolean;
}

export interface Connection extends ConnectionSettings {
  id: string;
  name: string;
  holder: Member;
  /** Members who may use it as their own. */
  sharedWith: { id: string; name: string }[];
  /** Ids of the workspaces in which anyone may use it. */
  lentTo: string[];
}

export function labelOf({ holder, name }: Connection): string {
  return `${holder.name}'s git connection "${name}"`;
}

/** A share counts only while its giver is an owner, since only owners may share. */
export function mayUse(member: Pick<Member, 'id'>, { holder, sharedWith }: Connection): boolean {
  return holder.id === member.id || (holder.role === 'owner' && sharedWith.some(({ id }) => id === member.id));
}

/** Forges ignore the letter case of a repository's path. */
export function covers({ repositories }: ConnectionSettings, path: string): boolean {
  const wanted = path.toLowerCase();
  const matches = (pattern: string): boolean =>
    pattern.endsWith('/*') ? wanted.startsWith(pattern.slice(0, -1)) : wanted === pattern;
  return repositories.length === 0 || repositories.some(matches);
}
