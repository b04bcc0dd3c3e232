import type { UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { useApi } from './queries.ts';
import type { Session } from './types.ts';

const SESSION_REFRESH_MS = 3000;

/** Read again and again, because an owner can change a member's role while their page is open. */
export function useSessionQuery(): UseQueryResult<Session> {
  return useApi('/api/session', {}, { refetchInterval: SESSION_REFRESH_MS });
}

export const SessionContext = createContext<Session | undefined>(undefined);

/** Roles only hide controls here: the API enforces them. */
export function useSession(): Session & { isOwner: boolean; canChange: boolean } {
  const session = use(SessionContext) as Session;
  const { role } = session.member;
  return { ...session, isOwner: role === 'owner', canChange: role !== 'viewer' };
}
