import type { UseQueryResult } from '@tanstack/react-query';
import type { MemberView } from '../../server/features/members/endpoints.ts';
import type { WorkspaceView } from '../../server/features/workspaces/overview.ts';
import { useApi } from '../api/queries.ts';

export interface WorkspaceList {
  workspaces: WorkspaceView[];
  quota: { workspaces: number; maxWorkspaces: number; diskBytes: number; maxDiskBytes: number };
}

export const USAGE_REFRESH_MS = 3000;

export function useWorkspaceNames(): string[] {
  return useApi<WorkspaceList>('/api/workspaces').data?.workspaces.map(({ name }) => name) ?? [];
}

export function useMembers(): UseQueryResult<{ members: MemberView[] }> {
  return useApi('/api/members');
}
