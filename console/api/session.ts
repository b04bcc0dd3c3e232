import { createContext, use } from 'react';
import type { Session } from './types.ts';

export const SessionContext = createContext<Session | undefined>(undefined);

/** Roles only hide controls here: the API enforces them. */
export function useSession(): Session & { isOwner: boolean; canChange: boolean } {
  const session = use(SessionContext) as Session;
  const { role } = session.member;
  return { ...session, isOwner: role === 'owner', canChange: role !== 'viewer' };
}
