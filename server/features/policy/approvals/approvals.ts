import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import type { Addresses } from '../../../kernel/addresses.ts';
import type { AuditLog } from '../../../kernel/audit/log.ts';
import type { Events } from '../../../kernel/events.ts';
import { Changes } from '../../../kernel/http/long-poll.ts';
import type { Member } from '../../../kernel/identity/caller.ts';
import type { Masking } from '../../../kernel/masking/masking.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { encodeJson } from '../../../lib/encode-json.ts';
import { newId } from '../../../lib/ids.ts';
import { Mutex } from '../../../lib/mutex.ts';
import { inTurns } from '../../../lib/steps.ts';
import { WHOLE_SERVER } from '../policies.ts';
import type { PolicySettings } from '../settings.ts';
import { type Allowances, coverageOf } from './allowances.ts';
import type { Approvable } from './approvable.ts';
import { previewOf, shortened, shownInput, summaryOf, visible } from './preview.ts';
import { type Approval, type ApprovalDetail, ApprovalHistory, concerns, type Owned } from './record.ts';

export const decisionInput = {
  decision: z.enum(['once', 'always', 'refuse']),
  reason: z.string().trim().max(2000).optional().describe('For a refusal.'),
};
export type Decision = z.output<typeof decisionInput.decision>;

const PENDING_PER_CALLER = 20;
const PENDING_CHARACTERS_PER_CALLER = 32 * 1024 * 1024;

interface Measures {
  inputHash: string;
  inputSize: number;
}

interface Pending extends Owned<Approval>, Measures {
  call: Approvable;
  /** Lets the waiting call go on, to run or to fail. */
  wake(): void;
}

interface Dependencies {
  settings: PolicySettings;
  log: Logger;
  database: Database;
  audit: AuditLog;
  masking: Masking;
  addresses: Addresses;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
}

/**
 * Calls that wait for a person. The original call is held, so an approved one runs once and exactly as it was shown.
 */
export class Approvals {
  readonly changes = new Changes();
  private readonly pending = new Map<string, Pending>();
  private readonly previews = new Mutex();
  private readonly history: ApprovalHistory;

  constructor(
    private readonly deps: Dependencies,
    private readonly allowances: Allowances,
  ) {
    this.history = new ApprovalHistory(deps.database);
  }

  /** Returns once a person allows the call, and throws otherwise. */
  async obtain(call: Approvable, why: string, signal: AbortSignal): Promise<void> {
    const measures = await measure(call);
    signal.throwIfAborted();
    const { settings, masking } = this.deps;
    const lifetimeMs = settings.BERTH_APPROVAL_MINUTES * 60_000;
    const record = this.recordFor(call, why, summaryOf(call, masking.text), lifetimeMs);
    const owned = { workspaceId: call.workspace?.id ?? WHOLE_SERVER, memberId: call.caller.member.id, record };
    this.admit(call, measures);
    this.history.save(owned);
    const settled = new Promise<void>((wake) => this.pending.set(record.id, { ...owned, ...measures, call, wake }));
    const expiry = setTimeout(() => this.settle(record.id, { status: 'expired' }), lifetimeMs).unref();
    signal.addEventListener('abort', () => this.settle(record.id, { status: 'withdrawn' }));
    call.task.progress = `${why} A signed-in person can decide at ${record.url} or with "berth approvals".`;
    this.report(call, record);
    this.deps.events.emit('notice', {
      kind: 'approval',
      memberId: owned.memberId,
      workspace: call.workspace,
      title: `${record.client} (${record.member}) asks to run ${record.tool}${record.workspace ? ` in ${record.workspace}` : ''}`,
      detail: record.summary,
      link: record.url,
    });
    await settled;
    clearTimeout(expiry);
    signal.throwIfAborted();
    if (record.status !== 'allowed') throw refusalOf(record);
  }

  /** Pending approvals, oldest first. With history, finished ones follow, newest first. */
  list(member: Member, withHistory: boolean): Approval[] {
    const over = withHistory ? this.history.newestFirst().filter(({ record }) => !this.pending.has(record.id)) : [];
    return [...this.pending.values(), ...over]
      .filter((each) => concerns(this.deps, member, each))
      .map(({ record }) => record);
  }

  async show(member: Member, id: string): Promise<ApprovalDetail> {
    const record = this.find(member, id);
    const call = this.pending.get(id)?.call;
    if (!call) return record;
    // A member gets one preview at a time, so that opening many takes no more threads or memory.
    const whole = await this.previews.run(member.id, () => previewOf(call));
    const { input, preview } = await this.deps.masking.jsonInTurns({
      input: shownInput(call.input),
      preview: whole && { ...whole, text: shortened(whole.text) },
    });
    return { ...record, input, preview: preview && { ...preview, text: visible(preview.text) } };
  }

  decide(member: Member, id: string, decision: Decision, reason?: string): Approval {
    const record = this.find(member, id);
    const call = this.pending.get(id)?.call;
    if (!call) {
      const by = record.decidedBy ? ` by ${record.decidedBy}` : '';
      throw new BerthError('E_CONFLICT', `That call no longer waits: it was ${record.status}${by}.`);
    }
    if (decision === 'always') this.allowances.add(call, record.summary, member.name);
    const status = decision === 'refuse' ? 'refused' : 'allowed';
    this.settle(id, { status, decidedBy: member.name, reason: reason || undefined });
    return record;
  }

  private find(member: Member, id: string): Approval {
    const found = this.pending.get(id) ?? this.history.find(id);
    if (found && concerns(this.deps, member, found)) return found.record;
    throw new BerthError(
      'E_NOT_FOUND',
      `There is no approval "${id.slice(0, 60)}" for you. "berth approvals" lists them.`,
    );
  }

  /**
   * Refuses a duplicate, or too many requests, so that an agent cannot flood a person or have a retry approved twice.
   */
  private admit({ caller }: Approvable, { inputHash, inputSize }: Measures): void {
    const own = [...this.pending.values()].filter(({ call }) => call.caller.id === caller.id);
    const twin = own.find((each) => each.inputHash === inputHash)?.record.taskId;
    if (twin) {
      throw new BerthError(
        'E_CONFLICT',
        `The same call already waits for approval. task_result with id "${twin}" follows it.`,
      );
    }
    const size = own.reduce((sum, each) => sum + each.inputSize, inputSize);
    if (own.length >= PENDING_PER_CALLER || size > PENDING_CHARACTERS_PER_CALLER) {
      throw new BerthError(
        'E_BUSY',
        `A token can have ${PENDING_PER_CALLER} calls, or 32 MB of input, waiting for approval. Wait for an answer, or withdraw some with task_cancel.`,
      );
    }
  }

  private recordFor(call: Approvable, why: string, summary: string, lifetimeMs: number): Approval {
    const id = newId('apr');
    return {
      id,
      status: 'pending',
      taskId: call.task.id,
      workspace: call.workspace?.name ?? null,
      member: call.caller.member.name,
      client: visible(call.caller.name),
      tool: call.tool.name,
      summary,
      why,
      alwaysCovers: coverageOf(call),
      url: `${this.deps.addresses.publicUrl}/approvals/${id}`,
      createdAt: new Date().toISOString(),
      expiresAt: new Date(Date.now() + lifetimeMs).toISOString(),
    };
  }

  private settle(id: string, outcome: Pick<Approval, 'status' | 'decidedBy' | 'reason'>): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    this.pending.delete(id);
    Object.assign(pending.record, outcome, { decidedAt: new Date().toISOString() });
    pending.wake();
    this.report(pending.call, pending.record);
    try {
      this.history.save(pending);
    } catch (error) {
      this.deps.log.error({ err: error }, 'The outcome of an approval could not be stored; it will read as withdrawn');
    }
  }

  private report({ caller, task, tool, workspace }: Approvable, { id, status, decidedBy, reason }: Approval): void {
    this.deps.audit.record({
      event: `approval.${status}`,
      member: decidedBy ?? caller.member.name,
      token: caller.name,
      tokenId: caller.id,
      workspace: workspace?.name,
      tool: tool.name,
      callId: task.id,
      detail: reason ? `${id}: ${this.deps.masking.text(reason)}` : id,
    });
    this.changes.advance();
  }
}

async function measure({ tool, workspace, input }: Approvable): Promise<Measures> {
  const hash = createHash('sha256');
  let inputSize = 0;
  await inTurns(
    encodeJson([tool.name, workspace?.id, input], (piece) => {
      hash.update(piece);
      inputSize += piece.length;
    }),
  );
  return { inputHash: hash.digest('hex'), inputSize };
}

function refusalOf({ status, decidedBy, reason, tool }: Approval): BerthError {
  if (status === 'refused') {
    const because = reason ? `Their reason: ${reason}` : 'They gave no reason; ask before trying it another way.';
    return new BerthError('E_DENIED', `${decidedBy} refused this ${tool} call, and it did not run. ${because}`);
  }
  return new BerthError(
    'E_TIMEOUT',
    `Nobody approved this ${tool} call in time, and it did not run. Calling again asks anew.`,
  );
}
