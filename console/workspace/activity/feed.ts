import type { UseQueryResult } from '@tanstack/react-query';
import type { Activity } from '../../../server/features/activity/feed.ts';
import type { Pause } from '../../../server/kernel/access/pauses.ts';
import { useLongPoll } from '../../api/queries.ts';
import { route } from '../../api/request.ts';

interface Feed {
  calls: Activity[];
  cursor: number;
  paused: Omit<Pause, 'workspaceId'> | null;
}

const MOST_CALLS = 300;

function merge(known: Feed, news: Feed): Feed {
  const byId = new Map([...known.calls, ...news.calls].map((call) => [call.id, call]));
  return { ...news, calls: [...byId.values()].slice(-MOST_CALLS) };
}

/** A command that ends badly is a call that succeeded, but not to the person who watches. */
export function hasFailed({ status, exitCode }: Activity): boolean {
  return status === 'failed' || Boolean(exitCode);
}

export function useFeed(workspace: string): UseQueryResult<Feed> {
  return useLongPoll(route`/api/workspaces/${workspace}/activity`, merge);
}
