import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { Events } from '../../kernel/events.ts';
import { type Caller, hasRole, type Member } from '../../kernel/identity/caller.ts';
import { asMember, type Members } from '../../kernel/identity/members.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { newId } from '../../lib/ids.ts';
import type { KeptProcesses } from '../processes/public.ts';
import { PreviewOrigins } from './origins.ts';
import { type Preview, PreviewRecords } from './records.ts';
import type { PreviewsSettings } from './settings.ts';

export const LINK_PATH = '/__berth/open';

const MAX_FOR_A_MEMBER = 100;
const MEMBER_LINK_MS = 60_000;

export interface Sharing {
  port: number;
  minutes: number;
  access: Preview['access'];
  allowUnmanaged: boolean;
}

interface Dependencies {
  settings: PreviewsSettings;
  installationId: string;
  database: Database;
  addresses: Addresses;
  members: Members;
  guard: Guard;
  events: Events;
  keptProcesses: KeptProcesses;
}

/** Which previews exist, and whose they are. */
export class Previews {
  readonly records: PreviewRecords;
  readonly origins: PreviewOrigins;
  private readonly holds = new Map<string, () => void>();

  constructor(private readonly deps: Dependencies) {
    this.records = new PreviewRecords(deps.database);
    this.origins = new PreviewOrigins(deps);
  }

  /** `replaced` are the previews that had to give up the shared origin. */
  share(
    caller: Caller,
    workspace: Workspace,
    { port, minutes, access, allowUnmanaged }: Sharing,
  ): { preview: Preview; url: string; replaced: Preview[] } {
    const origin = this.origins.originFor(workspace.id, port);
    const live = this.live();
    if (live.filter(({ memberId }) => memberId === caller.member.id).length >= MAX_FOR_A_MEMBER) {
      throw new BerthError('E_BUSY', `You have ${MAX_FOR_A_MEMBER} previews, the limit. stop_preview ends some.`);
    }
    const replaced = live.filter(
      (other) => other.origin === origin && (other.workspaceId !== workspace.id || other.port !== port),
    );
    const foreign = replaced.find((other) => !this.reaches(caller, other));
    if (foreign) {
      throw new BerthError(
        'E_BUSY',
        `This server shows one app at a time, and somebody else's is shared until ${new Date(foreign.expiresAt).toISOString()}. An owner can stop it, or set BERTH_PREVIEW_DOMAIN to have many at once.`,
      );
    }
    this.stop(replaced);
    const preview: Preview = {
      id: newId('pv'),
      memberId: caller.member.id,
      callerId: caller.id,
      workspaceId: workspace.id,
      port,
      origin,
      access,
      allowUnmanaged: allowUnmanaged ? 1 : 0,
      createdAt: Date.now(),
      expiresAt: Date.now() + Math.ceil(minutes * 60_000),
      stoppedAt: null,
    };
    this.records.add(preview);
    this.keepAwake(preview);
    return { preview, url: access === 'team' ? `${origin}/` : this.link(preview, null, preview.expiresAt), replaced };
  }

  /**
   * Keeps a preview's workspace from being stopped as idle, until the preview ends. One with services is let sleep:
   * a request brings them back, and any other app keeps it awake by running.
   */
  keepAwake(preview: Preview): void {
    const workspace = this.workspaceOf(preview);
    if (workspace && !preview.allowUnmanaged && this.deps.keptProcesses.has(workspace)) return;
    const release = workspace?.hold();
    const letGo = (): void => {
      clearTimeout(timer);
      this.holds.delete(preview.id);
      release?.();
    };
    const timer = setTimeout(letGo, preview.expiresAt - Date.now()).unref();
    this.holds.set(preview.id, letGo);
  }

  /** A preview link for a signed-in member to follow at once. */
  linkFor(preview: Preview, member: Member): string {
    return this.link(preview, member.id, Date.now() + MEMBER_LINK_MS);
  }

  stop(previews: Preview[]): void {
    for (const { id } of previews) {
      this.records.stop(id);
      this.holds.get(id)?.();
    }
    if (previews.length > 0) this.deps.events.emit('access.changed');
  }

  /** Stops previews whose sharer has lost access, so that they do not come back if access is restored. */
  stopOrphans(): void {
    this.stop(this.records.unended().filter((preview) => !this.workspaceOf(preview)));
  }

  live(): Preview[] {
    return this.records.unended().filter((preview) => this.workspaceOf(preview));
  }

  liveAt(hostname: string): Preview[] {
    return this.live().filter(({ origin }) => new URL(origin).hostname === hostname);
  }

  ownedBy({ member }: Caller, workspace: Workspace): Preview[] {
    return this.live().filter(({ memberId, workspaceId }) => memberId === member.id && workspaceId === workspace.id);
  }

  /** A preview's workspace, as long as whoever shared the preview still has the right to. */
  workspaceOf(preview: Preview): Workspace | undefined {
    if (preview.stoppedAt !== null || preview.expiresAt <= Date.now()) return undefined;
    return this.deps.guard.onBehalfOf(preview.callerId, preview.workspaceId, { changes: true, group: 'previews' })
      ?.workspace;
  }

  mayStop(member: Member, preview: Preview): boolean {
    return member.id === preview.memberId || hasRole(member, 'owner');
  }

  mayOpen(member: Member, preview: Preview): boolean {
    const workspace = this.workspaceOf(preview);
    if (!workspace || !this.deps.guard.isVisibleTo(member, workspace)) return false;
    return preview.access === 'team' || this.mayStop(member, preview);
  }

  member(id: string): Member | undefined {
    const record = this.deps.members.byId(id);
    return record && asMember(record);
  }

  private reaches(caller: Caller, preview: Preview): boolean {
    const workspace = this.workspaceOf(preview);
    return (
      caller.member.id === preview.memberId && workspace !== undefined && this.deps.guard.reaches(caller, workspace)
    );
  }

  private link({ id, origin }: Preview, visitorId: string | null, expiresAt: number): string {
    return `${origin}${LINK_PATH}?key=${this.records.addKey('link', { previewId: id, visitorId, expiresAt })}`;
  }
}
