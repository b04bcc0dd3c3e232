import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Pauses } from '../../../kernel/access/pauses.ts';
import type { AuditEvent } from '../../../kernel/audit/entry.ts';
import type { AuditLog } from '../../../kernel/audit/log.ts';
import type { Events } from '../../../kernel/events.ts';
import type { Actor } from '../../../kernel/identity/caller.ts';
import type { Masking } from '../../../kernel/masking/masking.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { ApprovalDesk } from '../../policy/public.ts';
import { type Connection, labelOf } from '../connections/connection.ts';
import type { Forges } from '../forges/forges.ts';
import { type RepositoryAddress, urlOf } from '../repository/address.ts';
import type { ReportReader } from '../wire/push-report.ts';
import type { RefUpdate } from '../wire/push-request.ts';
import type { Branches } from './branches.ts';
import { branchOf, type Finding, findingsFor, listOf, verdictOn } from './judge.ts';
import type { RuleStore } from './rules.ts';

interface Dependencies {
  audit: AuditLog;
  masking: Masking;
  events: Events;
  pauses: Pauses;
  approvals: ApprovalDesk;
}

export interface Push {
  workspace: Workspace;
  actor: Actor;
  address: RepositoryAddress;
  connection: Connection;
  updates: RefUpdate[];
  options: string[];
}

export class PushRefused extends BerthError {
  constructor(
    message: string,
    readonly findings: Finding[] = [],
  ) {
    super('E_DENIED', message);
  }
}

const REFS_LOGGED = 20;

function describeUpdate({ ref, from, to }: RefUpdate): string {
  return `${ref} ${from ?? '(new)'} -> ${to ?? '(deleted)'}`;
}

/** Applies the push rules, and keeps the record of what was pushed. */
export class Pushes {
  /** What each held push waits for. */
  private readonly waits = new Map<Push, string>();

  constructor(
    private readonly deps: Dependencies,
    private readonly rules: RuleStore,
    private readonly branches: Branches,
    private readonly forges: Forges,
  ) {}

  /** Returns once the push may go on, which can take a person's approval. Throws `PushRefused` otherwise. */
  async authorize(push: Push, signal: AbortSignal, onWait: (message: string) => void): Promise<void> {
    const { workspace, actor, address, connection } = push;
    let defaultBranch: Promise<string> | undefined;
    const findings = await findingsFor(push, {
      claimOf: (branch) => this.branches.claimOf(workspace.id, address, branch),
      defaultBranch: () =>
        (defaultBranch ??= this.forges.of(connection, { workspace, signal }).defaultBranch(address.path)),
    });
    const wait = (message: string): void => {
      this.waits.set(push, message);
      onWait(message);
    };
    try {
      // The rules are read again after each wait, because they may have changed.
      for (let isApproved = false; ; ) {
        const verdict = verdictOn(findings, this.rules.inForce(workspace.id));
        if (verdict.tier === 'deny') throw refusalOf(verdict.findings);
        if (actor.caller && this.deps.pauses.of(workspace.id)) await this.deps.pauses.resumed(workspace.id, signal);
        else if (verdict.tier === 'allow' || isApproved) return;
        else {
          await this.ask(push, verdict.findings, signal, wait);
          isApproved = true;
        }
      }
    } catch (error) {
      if (error instanceof PushRefused) this.refused(push, error.message);
      throw error;
    } finally {
      this.waits.delete(push);
    }
  }

  /** What a push from this workspace waits for, if one does. */
  waitIn(workspace: Workspace): string | undefined {
    return [...this.waits].findLast(([push]) => push.workspace === workspace)?.[1];
  }

  refused(push: Omit<Push, 'connection'>, reason: string): void {
    const refs = push.updates.slice(0, REFS_LOGGED).map(describeUpdate);
    this.deps.audit.record({ ...this.entryFor(push, 'git.push', [...refs, reason].join('; ')), outcome: 'E_DENIED' });
  }

  /** Logged before it is sent, so that it is not sent if it cannot be recorded. */
  started(push: Push): void {
    const refs = push.updates.slice(0, REFS_LOGGED).map(describeUpdate);
    this.deps.audit.append(
      this.entryFor(push, 'git.push.started', `${refs.join('; ')}, with ${labelOf(push.connection)}`),
    );
  }

  /** A branch becomes a workspace's own only once the forge says that it was created. */
  finished(push: Push, { outcomes }: ReportReader): void {
    const { workspace, actor, address } = push;
    for (const update of push.updates) {
      const { isAccepted, reason } = outcomes.get(update.ref) ?? {};
      const branch = isAccepted ? branchOf(update.ref) : undefined;
      if (branch && update.to === null) this.branches.deleted(address, branch);
      else if (branch && update.from === null) this.branches.created(workspace.id, address, branch);
      const detail = isAccepted ? '' : `: ${reason?.slice(0, 300) ?? 'the forge reported no outcome'}`;
      const entry = this.entryFor(push, 'git.push', describeUpdate(update) + detail);
      this.deps.audit.record({ ...entry, outcome: isAccepted ? 'ok' : 'E_UPSTREAM' });
    }
    const updates = push.updates.filter(({ ref }) => outcomes.get(ref)?.isAccepted);
    if (updates.length > 0)
      this.deps.events.emit('git.pushed', { ...actor, workspace, repository: urlOf(address), updates });
  }

  private async ask(
    push: Push,
    findings: Finding[],
    signal: AbortSignal,
    onWait: (message: string) => void,
  ): Promise<void> {
    const { workspace, actor, address, updates, options } = push;
    const refs = updates.map(({ ref, to }) => (to ? ref : `:${ref}`));
    const command = [
      'git push',
      ...options.map((option) => `-o ${JSON.stringify(option)}`),
      urlOf(address),
      ...refs,
    ].join(' ');
    try {
      await this.deps.approvals.obtain({
        ...actor,
        workspace,
        action: 'git push',
        command,
        details: { updates, connection: labelOf(push.connection) },
        why: `The push rules want approval for ${listOf(findings)}.`,
        signal,
        onWait,
      });
    } catch (error) {
      throw error instanceof BerthError ? new PushRefused(error.message) : error;
    }
  }

  private entryFor({ workspace, actor, address }: Omit<Push, 'connection'>, event: string, detail: string): AuditEvent {
    return {
      event,
      member: actor.member.name,
      token: actor.caller?.name,
      tokenId: actor.caller?.id,
      workspace: workspace.name,
      detail: this.deps.masking.text(`${urlOf(address)} ${detail}`),
    };
  }
}

function refusalOf(findings: Finding[]): PushRefused {
  const isAboutBranch = findings.every(({ rule }) => rule === 'other_branches');
  const advice = isAboutBranch ? 'Push a new branch and open a pull request, or ask' : 'Leave that out, or ask';
  const rules = [...new Set(findings.map(({ rule }) => rule))].join(' and ');
  return new PushRefused(`The push rules refuse ${listOf(findings)}. ${advice} an owner to change ${rules}.`, findings);
}
