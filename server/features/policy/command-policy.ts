import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { describePause } from '../../kernel/access/pauses.ts';
import { actionOf, actionRefusal } from '../../kernel/access/rights.ts';
import { redact } from '../../kernel/audit/summary.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { runTerminalCommand as tool } from '../processes/public.ts';
import type { ApprovalDesk } from './approvals/desk.ts';
import type { Tier } from './document.ts';
import { explain, type PolicyServices } from './enforcer.ts';

interface Ruling {
  tier: Tier;
  why: string;
}

interface CommandRequest {
  workspace: Workspace;
  /** Absent where nobody in particular asked, so that nobody can be made to wait for an approval. */
  actor?: Actor;
  /** Where the command comes from, such as `postCreateCommand`. */
  action: string;
  command: string;
  /** Variables that come with the command. No `open` rule covers a command that has some. */
  env?: Record<string, string>;
  signal: AbortSignal;
  onWait(message: string): void;
}

/** Holds a command that is no tool call to the rules for `run_terminal_command`. */
export class CommandPolicy {
  constructor(
    private readonly services: PolicyServices,
    private readonly desk: ApprovalDesk,
  ) {}

  async ruling(workspace: Workspace | undefined, command: string, env?: Record<string, string>): Promise<Ruling> {
    const policy = this.services.policies.at(workspace).of(tool);
    if (!policy.enabled) return { tier: 'deny', why: `The ${tool.group} tools are switched off.` };
    const attempt = { tool, input: { command, env }, subjects: { commands: [command] } };
    const verdict = policy.rules.length > 0 ? (await this.services.judge()).verdict(policy, attempt) : policy;
    return { tier: verdict.tier, why: explain({ tool }, verdict) };
  }

  /** Returns once the command may run and is in the audit log, and throws otherwise. */
  async admit(request: CommandRequest): Promise<void> {
    const { workspace, actor, action, command, env, signal, onWait } = request;
    const { guard, pauses } = this.services.deps;
    const refusal = actor?.caller && actionRefusal(actor.caller, actionOf(tool));
    if (refusal) throw new BerthError('E_DENIED', `This client may run no commands, because ${refusal}.`);
    let isApproved = false;
    // Policy is checked again after each wait, because it may have changed.
    for (;;) {
      const { tier, why } = await this.ruling(workspace, command, env);
      const pause = guard.pauseOf(workspace);
      if (tier === 'deny') throw new BerthError('E_DENIED', `${why} Only an owner can change the policy.`);
      if (pause) {
        onWait(describePause(pause));
        await pauses.resumed(pause.workspaceId, signal);
      } else if (tier === 'ask' && !isApproved) {
        if (!actor) throw new BerthError('E_DENIED', `${why} Nobody can be asked here, so it needs an \`open\` rule.`);
        await this.desk.obtain({ ...actor, workspace, action, command, details: { env }, why, signal, onWait });
        isApproved = true;
      } else {
        return this.record(request, { tier, why });
      }
    }
  }

  private record({ workspace, actor, action, command }: CommandRequest, { tier, why }: Ruling): void {
    const { deps } = this.services;
    const shown = redact(command, deps.masking.text).slice(0, 2000);
    const entry = {
      member: actor?.member.name,
      token: actor?.caller?.name,
      tokenId: actor?.caller?.id,
      workspace: workspace.name,
      tool: action,
    };
    deps.audit.append({ ...entry, event: 'command.started', input: { command: shown } });
    if (tier !== 'notify') return;
    deps.audit.record({ ...entry, event: 'policy.notice', detail: why });
    const title = `${action} runs in ${workspace.name}`;
    deps.events.emit('notice', { kind: 'call', memberId: actor?.member.id, workspace, title, detail: shown });
  }
}
