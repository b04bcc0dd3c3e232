import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Holdings } from '../../kernel/workspaces/records.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { MB } from '../../lib/sizes.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { WorkspacesSettings } from './settings.ts';

export interface Quota extends Holdings {
  maxWorkspaces: number;
  maxDiskBytes: number;
}

interface Dependencies {
  settings: WorkspacesSettings;
  workspaces: Workspaces;
}

export function quotaOf(member: Member, { settings, workspaces: { records } }: Dependencies): Quota {
  const own = new Map(Object.entries(settings.quotas)).get(member.name.toLowerCase());
  return {
    ...records.heldBy(member.id),
    maxWorkspaces: own?.workspaces ?? settings.BERTH_QUOTA_WORKSPACES,
    maxDiskBytes: (own?.disk_mb ?? settings.BERTH_QUOTA_DISK_MB) * MB,
  };
}

export function requireRoomForAnother(member: Member, deps: Dependencies): void {
  const { workspaces, maxWorkspaces } = quotaOf(member, deps);
  if (workspaces < maxWorkspaces) return;
  throw new BerthError(
    'E_DENIED',
    `${member.name} has ${workspaces} disposable workspaces, and the quota is ${maxWorkspaces}. Delete one, or ask the operator to raise BERTH_QUOTA_WORKSPACES.`,
  );
}

export function requireDiskQuota(member: Member, deps: Dependencies): void {
  const { diskBytes, maxDiskBytes } = quotaOf(member, deps);
  if (diskBytes < maxDiskBytes) return;
  throw new BerthError(
    'E_NO_SPACE',
    `The workspaces of ${member.name} hold ${Math.ceil(diskBytes / MB)} MB, deleted ones included, and the quota is ${maxDiskBytes / MB} MB. Remove files, or ask the operator to purge a deleted workspace or raise BERTH_QUOTA_DISK_MB.`,
  );
}

export function requireFreeName(name: string, { workspaces }: Dependencies): void {
  if (workspaces.named(name)) throw new BerthError('E_EXISTS', `The name "${name}" is taken. Choose another.`);
}

/** The requested lifetime, or else the default, in milliseconds. Only a requested one is checked against the limit. */
export function lifetimeMs(asked: number | undefined, usual: number | undefined, settings: WorkspacesSettings): number {
  const most = settings.BERTH_MAX_TTL_MINUTES;
  if (asked !== undefined && asked > most) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `A workspace can expire at most ${most} minutes from now (BERTH_MAX_TTL_MINUTES). Ask for less.`,
    );
  }
  return Math.round(Math.min(asked ?? usual ?? settings.BERTH_TTL_MINUTES, most) * MINUTE_MS);
}
