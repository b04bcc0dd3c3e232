import type { UseQueryResult } from '@tanstack/react-query';
import { useApi } from '../api/queries.ts';
import type { Reply } from '../api/types.ts';

export const USAGE_REFRESH_MS = 3000;

export function useWorkspaceNames(): string[] {
  return useApi('/api/workspaces').data?.workspaces.map(({ name }) => name) ?? [];
}

export function useMembers(): UseQueryResult<Reply<'GET', '/api/members'>> {
  return useApi('/api/members');
}
