import { type Call, withNotice } from '../../calls/call.ts';
import type { ToolResult } from '../../tools/tool.ts';

/** A search of a folder would otherwise quote, unasked, the files in it that a rule guards. */
export function withoutGuardedMatches(
  call: Call,
  result: ToolResult,
  isGuarded: (path: string) => boolean,
): ToolResult {
  const { notices = [], ...found } = result.data;
  const field = 'files' in found ? 'files' : 'matches';
  const all = found[field] as (string | { file: string })[];
  const shown = all.filter((each) => !isGuarded(typeof each === 'string' ? each : each.file));
  if (shown.length === all.length) return result;
  const data = { ...found, [field]: shown };
  return [...(notices as string[]), 'Matches in files that the policy guards are left out.'].reduce(withNotice, {
    text: call.tool.render(data, call.input) as string,
    data,
  } as ToolResult);
}
