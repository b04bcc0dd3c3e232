import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { OutputPage, ProcessList } from '../../api/types.ts';

const KEPT_CHARACTERS = 200_000;
/** Further behind than this, reading page by page would never catch up. */
const SKIP_AHEAD_BYTES = 200_000;

export function useProcesses(workspace: string): UseQueryResult<ProcessList> {
  return useApi('/api/workspaces/:workspace/processes', { workspace }, { refetchInterval: 2000 });
}

/** The latest output of a process, followed until it ends. */
export function useOutput(workspace: string, id: string): UseQueryResult<OutputPage> {
  return useQuery({
    queryKey: ['output', workspace, id],
    async queryFn({ client, queryKey, signal }) {
      const readFrom = (cursor?: number): Promise<OutputPage> =>
        api('GET', '/api/workspaces/:workspace/processes/:id/output', { workspace, id, cursor }, { signal });
      const known = client.getQueryData<OutputPage>(queryKey);
      if (!known || known.remainingBytes > SKIP_AHEAD_BYTES) return readFrom();
      const page = await readFrom(known.cursor);
      const all = known.output + page.output;
      const output = all.length > KEPT_CHARACTERS ? `[… earlier output …]\n${all.slice(-KEPT_CHARACTERS / 2)}` : all;
      return { ...page, output };
    },
    gcTime: 0,
    refetchInterval: ({ state: { data } }) => (data?.remainingBytes ? 100 : data?.status !== 'exited' && 1000),
  });
}
