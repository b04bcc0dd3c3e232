import { type Caller, hasRole } from '../identity/caller.ts';
import type { Tool } from '../tools/tool.ts';

/** Why a caller's credential does not reach a tool, if it does not. */
export function toolRefusal({ member, scope }: Caller, tool: Tool): string | undefined {
  // Any call can become a task, so every caller may ask after its own.
  if (tool.group === 'tasks') return undefined;
  if (scope.groups && !scope.groups.includes(tool.group)) return `its token does not include the ${tool.group} group`;
  if (tool.annotations.readOnlyHint) return undefined;
  if (scope.readOnly) return 'its token is read-only';
  return hasRole(member, 'member') ? undefined : "its token is a viewer's";
}
