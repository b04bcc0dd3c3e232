import { defaultWorkspaceName } from '../access/guard.ts';
import type { ToolResult } from '../tools/tool.ts';
import { type Call, errorResult, withNotice } from './call.ts';
import type { Catalog } from './catalog.ts';
import type { KnownIds } from './known-ids.ts';

const TOOL_NAME = /\b[a-z]+(?:_[a-z]+)+\b/g;

interface Dependencies {
  catalog: Catalog;
  knownIds: KnownIds;
}

/** Names the workspace wherever following a result without it would lead to another one. */
export function withWhereabouts({ catalog, knownIds }: Dependencies, call: Call, result: ToolResult): ToolResult {
  const { caller, tool, input, workspace } = call;
  if (!workspace) return result;
  const code = String(result.data.code);
  const id = result.isError && code === 'E_NOT_FOUND' ? tool.refersTo?.(input) : undefined;
  const home = knownIds.workspaceOf(caller, id);
  if (home && home !== workspace) {
    const message = `${id?.trim()} is in workspace "${home.name}", not in "${workspace.name}". Name that one, or leave workspace out.`;
    return errorResult({ code, message });
  }
  if (workspace.name === defaultWorkspaceName(caller)) return result;
  if (!result.isError) {
    if (!call.isFoundById) return result;
    const told = withNotice(result, `This is in workspace "${workspace.name}".`);
    return { ...told, data: { ...told.data, workspace: workspace.name } };
  }
  const message = String(result.data.message);
  const pointsOn = message.match(TOOL_NAME)?.some((name) => catalog.named(name)?.tool.usesWorkspace);
  if (!pointsOn || message.includes(`"${workspace.name}"`)) return result;
  const hint = ` (with workspace "${workspace.name}")`;
  const text = result.text.replace(message, () => message + hint);
  return { ...result, text, data: { ...result.data, message: message + hint } };
}
