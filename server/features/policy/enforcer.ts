import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { describePause, type Pause, type Pauses } from '../../kernel/access/pauses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Call, CallStep } from '../../kernel/calls/call.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import { holdCall } from '../../kernel/calls/hold.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import type { Events } from '../../kernel/events.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { ToolResult } from '../../kernel/tools/tool.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Allowances } from './approvals/allowances.ts';
import type { Approvals } from './approvals/approvals.ts';
import { summaryOf } from './approvals/preview.ts';
import { isStricter, type Tier } from './document.ts';
import type { Policies } from './policies.ts';
import type { ToolPolicy } from './policy.ts';
import type { Judge, Verdict } from './rules/judge.ts';

interface Dependencies {
  audit: AuditLog;
  masking: Masking;
  credentials: Credentials;
  workspaces: Workspaces;
  pauses: Pauses;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
  events: Events;
}

export interface PolicyServices {
  deps: Dependencies;
  policies: Policies;

  approvals: Approvals;
  allowances: Allowances;
  /** The shell parser loads only where there are rules. */
  judge(): Promise<Judge>;
}

type Next = () => Promise<ToolResult>;

/** Lets a call through, holds it for a person, or refuses it. */
export class Enforcer {
  constructor(private readonly services: PolicyServices) {}

  readonly step: CallStep = (call, next) => {
    const { enabled, tier, rules } = this.policyFor(call);
    const isPlainlyOpen = enabled && tier === 'open' && rules.length === 0;
    return isPlainlyOpen && !this.pauseOf(call) ? next() : this.govern(call, next);
  };

  private async govern(call: Call, next: Next): Promise<ToolResult> {
    const { deps, approvals, allowances } = this.services;
    let isApproved = false;
    // Policy is checked again after each wait, because it may have changed.
    for (;;) {
      const policy = this.policyFor(call);
      const verdict = await this.verdictOn(call, policy);
      const pause = this.pauseOf(call);
      if (pause) {
        call.task.progress = describePause(pause);
        await holdCall(deps, call, (signal) => deps.pauses.resumed(pause.workspaceId, signal));
      } else if (verdict.tier === 'ask' && !isApproved && !allowances.covers(call)) {
        call.task.status = 'pending_approval';
        await holdCall(deps, call, (signal) => approvals.obtain(call, explain(call, verdict), signal));
        isApproved = true;
      } else {
        if (verdict.tier === 'notify') this.notify(call, verdict);
        return this.runGuarded(call, policy, verdict, next);
      }
    }
  }

  private policyFor(call: Call): ToolPolicy {
    const { policies } = this.services;
    return (call.place ? policies.at(call.place) : policies.ofCaller(call.caller)).of(call.tool);
  }

  private pauseOf({ place, tool }: Call): Pause | undefined {
    return place && !tool.ignoresPause ? this.services.deps.guard.pauseOf(place) : undefined;
  }

  /** Runs the call, refusing any path that it finds whose tier is stricter than the one that the call passed. */
  private async runGuarded(call: Call, policy: ToolPolicy, { tier }: Verdict, next: Next): Promise<ToolResult> {
    if (!policy.rules.some((rule) => rule.path)) return next();
    const judge = await this.services.judge();
    const verdictAt = (path: string): Verdict => judge.verdict(policy, { ...call, subjects: { paths: [path] } });
    const isGuarded = (path: string): boolean => isStricter(verdictAt(path).tier, tier === 'ask' ? 'ask' : 'notify');
    const hidesFiles = policy.rules.some((rule) => rule.path && !rule.changes_only);
    call.requirePaths = async (paths) => {
      const path = paths.find(isGuarded);
      if (path === undefined) return;
      const message = `This call would also use ${path.slice(0, 300)}. ${explain(call, verdictAt(path))}`;
      throw new BerthError('E_DENIED', `${message} Leave that file out, or ask an owner.`);
    };
    if (hidesFiles) call.isHidden = isGuarded;
    return next();
  }

  private async verdictOn(call: Call, policy: ToolPolicy): Promise<Verdict> {
    const { tool, workspace } = call;
    if (!policy.enabled) {
      const where = workspace ? ` in workspace "${workspace.name}"` : '';
      throw new BerthError(
        'E_DISABLED',
        `The ${tool.group} tools are switched off${where}. An owner can switch them on.`,
      );
    }
    const verdict = policy.rules.length > 0 ? (await this.services.judge()).verdict(policy, call) : policy;
    if (verdict.tier !== 'deny') return verdict;
    throw new BerthError('E_DENIED', `${explain(call, verdict)} Nothing was run. Only an owner can change the policy.`);
  }

  private notify(call: Call, verdict: Verdict): void {
    const { deps } = this.services;
    const { caller, tool, workspace, task } = call;
    deps.audit.record({
      event: 'policy.notice',
      member: caller.member.name,
      token: caller.name,
      tokenId: caller.id,
      workspace: workspace?.name,
      tool: tool.name,
      callId: task.id,
      detail: explain(call, verdict),
    });
    deps.events.emit('notice', {
      kind: 'call',
      memberId: caller.member.id,
      workspace,
      title: `${caller.name} (${caller.member.name}) runs ${tool.name}${workspace ? ` in ${workspace.name}` : ''}`,
      detail: summaryOf(call, deps.masking.text),
    });
  }
}

const CONSEQUENCES: Record<Tier, string> = {
  open: 'allows',
  notify: 'has people told of',
  ask: 'wants approval for',
  deny: 'forbids',
};

export function explain({ tool }: Pick<Call, 'tool'>, { tier, rule, reason = rule?.reason }: Verdict): string {
  const patterns = (rule?.command ?? rule?.path)?.map((pattern) => `"${pattern}"`).join(' or ');
  const subject = rule?.command ? patterns : `${rule?.changes_only ? 'changing' : 'using'} the path ${patterns}`;
  return `The policy ${CONSEQUENCES[tier]} ${rule ? subject : tool.name}${reason ? ` (${reason})` : ''}.`;
}
