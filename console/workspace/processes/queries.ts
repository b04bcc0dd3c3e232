import type { UseQueryResult } from '@tanstack/react-query';
import { useApi } from '../../api/queries.ts';
import type { ProcessList } from '../../api/types.ts';

export function useProcesses(workspace: string): UseQueryResult<ProcessList> {
  return useApi('/api/workspaces/:workspace/processes', { workspace }, { refetchInterval: 2000 });
}
