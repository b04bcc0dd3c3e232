import type { UseQueryResult } from '@tanstack/react-query';
import type { Activity } from '../../../server/policy/activity/feed.ts';
import type { Pause } from '../../../server/policy/pauses.ts';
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

export function useFeed(workspace: string): UseQueryResult<Feed> {
  return useLongPoll(route`/api/workspaces/${workspace}/activity`, merge);
}
