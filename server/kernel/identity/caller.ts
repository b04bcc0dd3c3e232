import type { ToolGroup } from './tool-groups.ts';

export const ROLES = ['viewer', 'member', 'owner'] as const;
export type Role = (typeof ROLES)[number];

/** The member that every installation starts with. */
export const OWNER_ID = 'owner';

export interface Member {
  id: string;
  name: string;
  role: Role;
}

/** What a credential is narrowed to. It never reaches further than its member does. */
export interface Scope {
  /** Absent: every workspace of the member's. */
  workspaces?: string[];
  /** Absent: every group. */
  groups?: ToolGroup[];
  readOnly?: boolean;
  /** Lists three tools that lead to the rest, for clients that take few. */
  compact?: boolean;
}

/** An agent, as known from its token or grant. It works on the MCP routes only. */
export interface Caller {
  /** The token's or grant's id, which stays the same across rotation and refresh. */
  id: string;
  name: string;
  member: Member;
  scope: Scope;
  /** For a scope that names workspaces: the ids of those that had the names when it was set. */
  workspaceIds?: string[];
  /** When its secret was made. Rotation changes it. */
  issuedAt?: number;
  /** Used when a call names no workspace. */
  defaultWorkspace?: string;
}

/** An agent, or a person if there is no `caller`. */
export interface Actor {
  member: Member;
  caller?: Caller;
}

export function actorOf(caller: Caller): Actor {
  return { member: caller.member, caller };
}

export function hasRole(member: Member, least: Role): boolean {
  return ROLES.indexOf(member.role) >= ROLES.indexOf(least);
}
