import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type Caller, hasRole } from '../identity/caller.ts';
import type { ToolGroup } from '../identity/tool-groups.ts';
import type { Tool } from '../tools/tool.ts';

/** What a door does, for comparison with a member's role and a credential's scope. */
export interface Action {
  changes: boolean;
  /** Absent: the credential's groups do not matter. */
  group?: ToolGroup;
}

/** Why a caller may not do this, if it may not. */
export function actionRefusal({ member, scope }: Caller, { changes, group }: Action): string | undefined {
  // Every caller may use the `tasks` tools, because any call can become a task.
  if (group === 'tasks') return undefined;
  if (group && scope.groups && !scope.groups.includes(group)) return `its token does not include the ${group} group`;
  if (!changes) return undefined;
  if (scope.readOnly) return 'its token is read-only';
  return hasRole(member, 'member') ? undefined : "its token is a viewer's";
}

export function actionOf({ annotations, group }: Tool): Action {
  return { changes: !annotations.readOnlyHint, group };
}

/** A key is hidden from whoever could not have made one. */
export function seesKeys(caller: Caller): boolean {
  return actionRefusal(caller, { changes: true }) === undefined;
}

export function scopeIncludes({ scope }: Caller, workspaceName: string): boolean {
  return scope.workspaces?.includes(workspaceName) ?? true;
}

/** For a workspace that a call would make. */
export function requireInScope(caller: Caller, workspaceName: string): void {
  if (scopeIncludes(caller, workspaceName)) return;
  throw new BerthError(
    'E_DENIED',
    `This connection reaches only ${caller.scope.workspaces?.join(', ')}, so it could not use "${workspaceName}". Ask for a wider token.`,
  );
}
