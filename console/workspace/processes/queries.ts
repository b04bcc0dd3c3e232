import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { OutputPage, ProcessList } from '../../../server/features/processes/endpoints.ts';
import { useApi } from '../../api/queries.ts';
import { get, route } from '../../api/request.ts';

const KEPT_CHARACTERS = 200_000;
/** Further behind than this, reading page by page would never catch up. */
const SKIP_AHEAD_BYTES = 200_000;

export function useProcesses(workspace: string): UseQueryResult<ProcessList> {
  return useApi(route`/api/workspaces/${workspace}/processes`, {}, { refetchInterval: 2000 });
}

/** The latest output of a process, followed until it ends. */
export function useOutput(workspace: string, id: string): UseQueryResult<OutputPage> {
  const path = route`/api/workspaces/${workspace}/processes/${id}/output`;
  return useQuery({
    queryKey: ['output', path],
    async queryFn({ client, queryKey, signal }) {
      const known = client.getQueryData<OutputPage>(queryKey);
      if (!known || known.remainingBytes > SKIP_AHEAD_BYTES) return get<OutputPage>(path, {}, signal);
      const page = await get<OutputPage>(path, { cursor: known.cursor }, signal);
      const all = known.output + page.output;
      const output = all.length > KEPT_CHARACTERS ? `[… earlier output …]\n${all.slice(-KEPT_CHARACTERS / 2)}` : all;
      return { ...page, output };
    },
    gcTime: 0,
    refetchInterval: ({ state: { data } }) => (data?.remainingBytes ? 100 : data?.status !== 'exited' && 1000),
  });
}
