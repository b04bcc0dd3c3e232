import type { UseQueryResult } from '@tanstack/react-query';
import { useLongPoll } from '../api/queries.ts';
import { api } from '../api/request.ts';
import type { Reply } from '../api/types.ts';

export function usePendingApprovals(): UseQueryResult<Reply<'GET', '/api/approvals'>> {
  return useLongPoll(['approvals'], (cursor, signal) => api('GET', '/api/approvals', { cursor }, { signal }));
}
