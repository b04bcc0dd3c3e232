import type { UseQueryResult } from '@tanstack/react-query';
import type { Approval } from '../../server/features/policy/approvals/record.ts';
import { useLongPoll } from '../api/queries.ts';

export function usePendingApprovals(): UseQueryResult<{ approvals: Approval[]; cursor: number }> {
  return useLongPoll('/api/approvals');
}
