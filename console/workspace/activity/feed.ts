import type { UseQueryResult } from '@tanstack/react-query';
import { useLongPoll } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { Feed } from '../../api/types.ts';

const MAX_CALLS = 300;

function merge(known: Feed, news: Feed): Feed {
  const byId = new Map([...known.calls, ...news.calls].map((call) => [call.id, call]));
  // A call that waits or runs stays, however old it is.
  const calls = [...byId.values()].filter(
    ({ result }, index) => result === undefined || index >= byId.size - MAX_CALLS,
  );
  return { ...news, calls };
}

export function useFeed(workspace: string): UseQueryResult<Feed> {
  return useLongPoll(
    ['activity', workspace],
    (cursor, signal) => api('GET', '/api/workspaces/:workspace/activity', { workspace, cursor }, { signal }),
    merge,
  );
}
