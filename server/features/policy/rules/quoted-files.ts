import { type Call, withNotice } from '../../../kernel/calls/call.ts';
import type { ToolResult } from '../../../kernel/tools/tool.ts';

type Filter = (call: Call, result: ToolResult, isGuarded: (path: string) => boolean) => ToolResult;

type Hit = string | { file: string } | { path: string };

function fileOf(hit: Hit): string {
  if (typeof hit === 'string') return hit;
  return 'file' in hit ? hit.file : hit.path;
}

const withoutGuardedMatches: Filter = (call, result, isGuarded) => {
  const { notices = [], ...found } = result.data;
  const field = ['files', 'matches', 'results'].find((name) => name in found) as string;
  const all = found[field] as Hit[];
  const shown = all.filter((hit) => !isGuarded(fileOf(hit)));
  if (shown.length === all.length) return result;
  const data = { ...found, [field]: shown };
  return [...(notices as string[]), 'Matches in files that the policy guards are left out.'].reduce(withNotice, {
    text: call.tool.render(data, call.input) as string,
    data,
  } as ToolResult);
};

const withoutGuardedDiff: Filter = (_call, result, isGuarded) => {
  const { files, total, diff } = result.data as { files: { path: string }[]; total: number; diff: string };
  if (!diff || (files.length === total && !files.some(({ path }) => isGuarded(path)))) return result;
  return withNotice(
    { text: result.text.replace(diff.slice(0, -1), ''), data: { ...result.data, diff: '' } },
    'The diff is left out, as it may hold a file that the policy guards. "path" narrows it to other files.',
  );
};

/** Tools that quote files which no rule saw named. */
export const QUOTE_FILTERS: Record<string, Filter | undefined> = {
  search_text: withoutGuardedMatches,
  lsp_query: withoutGuardedMatches,
  show_changes: withoutGuardedDiff,
};
