import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Actor } from '../../../kernel/identity/caller.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import { newId } from '../../../lib/ids.ts';
import type { Allowances } from './allowances.ts';
import type { Approvable } from './approvable.ts';
import type { Approvals } from './approvals.ts';

interface ApprovalRequest extends Actor {
  workspace: Workspace;
  /** Shown where a call has its tool, such as `git push`. */
  action: string;
  /** The whole action in one line, which is what "always allow" covers. */
  command: string;
  details: Record<string, unknown>;
  why: string;
  /** Withdraws the request. */
  signal: AbortSignal;
  /** Is told where a person can decide. */
  onWait(message: string): void;
}

/** Lets other features ask a person about something that is no tool call. */
export class ApprovalDesk {
  constructor(
    private readonly approvals: Approvals,
    private readonly allowances: Allowances,
  ) {}

  /** Returns once it is allowed, and throws otherwise. */
  async obtain({
    member,
    caller,
    workspace,
    action,
    command,
    details,
    why,
    signal,
    onWait,
  }: ApprovalRequest): Promise<void> {
    const request: Approvable = {
      caller: caller ?? { id: member.id, name: 'terminal', member },
      workspace,
      tool: { name: action },
      input: { command, ...details },
      subjects: { commands: [command] },
      task: {
        id: newId('req'),
        signal,
        set progress(message: string) {
          onWait(message);
        },
      },
    };
    if (this.allowances.covers(request)) return;
    await this.approvals.obtain(request, why, signal).catch((error) => {
      // No task stands behind the earlier request, so the usual advice would lead nowhere.
      const isDuplicate = error instanceof BerthError && error.code === 'E_CONFLICT';
      throw isDuplicate ? new BerthError('E_CONFLICT', `The same ${action} already waits for approval.`) : error;
    });
  }
}
