import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import { redact } from '../../kernel/audit/summary.ts';
import { hasRole, OWNER_ID } from '../../kernel/identity/caller.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Notice, NoticeKind } from '../../kernel/notice.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { newId } from '../../lib/ids.ts';
import { HOUR_MS, MINUTE_MS } from '../../lib/time.ts';
import { endOf, oneLine, shortened } from '../../lib/wording.ts';
import { type Channels, nameOf, SERVER_WEBHOOK } from './channels.ts';
import type { Courier } from './courier.ts';
import { type Queue, type Queued, SERVER_LANE } from './queue.ts';
import type { NoticesSettings } from './settings.ts';

/** Together they stay inside the 4,096 bytes beyond which ntfy makes a message an attachment. */
const LONGEST_TITLE = 200;
export const LONGEST_DETAIL = 1000;
/** Each limit is for one member and one kind, so that a flood of one kind crowds out no other. */
const MOST_PER_MINUTE = 30;
const MOST_WAITING = 200;
/** For those that somebody sends at will. */
const MOST_SENT_PER_HOUR = 20;
/** Their detail is a log, whose end says most. */
const WITH_LOGS: NoticeKind[] = ['process', 'job', 'service'];
const OUTCOME_WAIT_MS = 15_000;

interface Dependencies {
  settings: NoticesSettings;
  masking: Masking;
  addresses: Addresses;
  workspaces: Workspaces;
  guard: Guard;
}

/** Decides who is told, masks the text, holds to the limits, and queues. */
export class Notices {
  /** By member: how many were over a limit since the last that was queued. */
  private readonly skipped = new Map<string, number>();

  constructor(
    private readonly deps: Dependencies,
    private readonly parts: { queue: Queue; channels: Channels; courier: Courier },
  ) {}

  /** Where a member's notices go now, in words. */
  destinationOf(memberId: string): string | undefined {
    const channel = this.parts.channels.of(memberId);
    if (channel) return nameOf(channel);
    return this.deps.settings.BERTH_WEBHOOK_URL ? SERVER_WEBHOOK : undefined;
  }

  /** One that is over a limit is skipped, and the next says so. */
  post(notice: Notice): void {
    const { queue } = this.parts;
    if (notice.kind === 'call' && !this.deps.settings.BERTH_WEBHOOK_URL) return;
    const memberId = this.recipientOf(notice);
    if (notice.key && queue.has(memberId, notice.key)) return;
    if (this.isOver(memberId, notice.kind, MOST_PER_MINUTE, MINUTE_MS))
      this.skipped.set(memberId, (this.skipped.get(memberId) ?? 0) + 1);
    else this.enqueue(notice, memberId);
  }

  /** For a sender who waits to hear how it went. One that is over a limit is refused. */
  async send(notice: Notice, memberId: string, waitMs = OUTCOME_WAIT_MS): Promise<Queued> {
    if (this.isOver(memberId, notice.kind, MOST_SENT_PER_HOUR, HOUR_MS)) {
      throw new BerthError(
        'E_BUSY',
        `A member gets at most ${MOST_SENT_PER_HOUR} such notices an hour, and this one was not sent. Try again later.`,
      );
    }
    return this.parts.courier.outcomeOf(this.enqueue(notice, memberId), Math.min(waitMs, OUTCOME_WAIT_MS));
  }

  private isOver(memberId: string, kind: NoticeKind, most: number, windowMs: number): boolean {
    const { queue } = this.parts;
    const recent = queue.countSince(memberId, kind, Date.now() - windowMs);
    return recent >= most || queue.countWaiting(memberId, kind) >= MOST_WAITING;
  }

  /** The first who can still see the workspace and act in it. */
  private recipientOf({ memberId, workspace }: Notice): string {
    const { workspaces, guard } = this.deps;
    const { records } = workspaces;
    const candidates = [memberId, workspace && records.find(workspace.id)?.creatorId];
    const able = candidates
      .flatMap((id) => records.memberById(id ?? null) ?? [])
      .find((member) => hasRole(member, 'member') && (!workspace || guard.isVisibleTo(member, workspace)));
    return able?.id ?? OWNER_ID;
  }

  private excerptOf(kind: NoticeKind, detail: string): string {
    const { text: mask } = this.deps.masking;
    if (!WITH_LOGS.includes(kind)) return shortened(redact(detail, mask), LONGEST_DETAIL);
    // More is redacted than is kept, so that a credential across the cut is still recognised.
    return endOf(redact(endOf(mask(detail).trimEnd(), 2 * LONGEST_DETAIL), mask), LONGEST_DETAIL);
  }

  private enqueue({ kind, workspace, title, detail, link, key }: Notice, memberId: string): Queued {
    const { masking, addresses } = this.deps;
    const { queue, channels, courier } = this.parts;
    const skipped = this.skipped.get(memberId);
    const remark = skipped ? ` (${skipped} earlier messages were skipped)` : '';
    // The policy's `notify` tier is the operator's oversight, which a member's own channel must not divert.
    const lane = kind !== 'call' && channels.of(memberId) ? memberId : SERVER_LANE;
    const canGo = this.destinationOf(memberId) !== undefined;
    const notice: Queued = {
      id: newId('ntc'),
      memberId,
      kind,
      title: shortened(oneLine(redact(title, masking.text)), LONGEST_TITLE) + remark,
      detail: detail ? this.excerptOf(kind, detail) : undefined,
      link: link ?? (workspace && `${addresses.publicUrl}/console/workspaces/${workspace.name}`),
      workspace: workspace?.name,
      createdAt: Date.now(),
      status: canGo ? 'queued' : 'failed',
      lane,
      attempts: 0,
      dueAt: 0,
      sentTo: null,
      problem: canGo ? null : 'No channel was set.',
    };
    queue.add(notice, key);
    this.skipped.delete(memberId);
    courier.wake();
    return notice;
  }
}
