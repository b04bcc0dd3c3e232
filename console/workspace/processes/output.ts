import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { api } from '../../api/request.ts';
import type { OutputPage } from '../../api/types.ts';

const PIECE_CHARACTERS = 16_000;
/** How much is kept and read at a time. A workspace keeps less of a log than `whole` does. */
const EXTENTS = {
  latest: { pieces: 12, pageBytes: undefined, skipAheadBytes: 200_000 },
  whole: { pieces: 400, pageBytes: 1024 * 1024, skipAheadBytes: Infinity },
};
export type Extent = keyof typeof EXTENTS;

export interface Output extends Pick<OutputPage, 'cursor' | 'remainingBytes'> {
  /** Runs of whole lines. Only the last one changes. */
  pieces: string[];
  /** How many pieces were dropped from the front. */
  dropped: number;
  /** Something was skipped or dropped. */
  isPartial: boolean;
}

function withPage(pieces: string[], { output, redrawsLine }: OutputPage): string[] {
  const last = pieces.at(-1) ?? '';
  const text = (redrawsLine ? last.slice(0, last.lastIndexOf('\n') + 1) : last) + output;
  const all = pieces.slice(0, -1);
  for (let start = 0; start < text.length; ) {
    const newline = text.indexOf('\n', start + PIECE_CHARACTERS);
    // A line that never ends is cut, or its piece would grow without bound.
    const end = Math.min(newline < 0 ? text.length : newline + 1, start + 2 * PIECE_CHARACTERS);
    all.push(text.slice(start, end));
    start = end;
  }
  return all;
}

/** Follows a process's output for as long as it is shown, because what a command started can print after its end. */
export function useOutput(workspace: string, id: string, extent: Extent): UseQueryResult<Output> {
  const limits = EXTENTS[extent];
  return useQuery({
    queryKey: ['output', workspace, id, extent],
    async queryFn({ client, queryKey, signal }): Promise<Output> {
      const earlier = client.getQueryData<Output>(queryKey);
      // From too far behind, reading page by page would never catch up.
      const known = earlier && earlier.remainingBytes <= limits.skipAheadBytes ? earlier : undefined;
      const cursor = known?.cursor ?? (extent === 'whole' ? 0 : undefined);
      const wanted = { workspace, id, cursor, max_bytes: limits.pageBytes };
      const page = await api('GET', '/api/workspaces/:workspace/processes/:id/output', wanted, { signal });
      const pieces = withPage(known?.pieces ?? [], page);
      const surplus = Math.max(0, pieces.length - limits.pieces);
      return {
        pieces: pieces.slice(surplus),
        dropped: (known?.dropped ?? 0) + surplus,
        isPartial: Boolean(known?.isPartial) || surplus > 0 || (cursor === undefined && page.truncated),
        cursor: page.cursor,
        remainingBytes: page.remainingBytes,
      };
    },
    gcTime: 0,
    refetchInterval: ({ state: { data, error } }) => (data?.remainingBytes && !error ? 100 : 1000),
  });
}
