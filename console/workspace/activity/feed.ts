import type { UseQueryResult } from '@tanstack/react-query';
import { useLongPoll } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { Activity, Feed } from '../../api/types.ts';

const MAX_CALLS = 300;

function merge(known: Feed, news: Feed): Feed {
  const byId = new Map([...known.calls, ...news.calls].map((call) => [call.id, call]));
  return { ...news, calls: [...byId.values()].slice(-MAX_CALLS) };
}

/** A command that ends badly is a call that succeeded, but not to the person who watches. */
export function hasFailed({ status, exitCode }: Activity): boolean {
  return status === 'failed' || Boolean(exitCode);
}

export function useFeed(workspace: string): UseQueryResult<Feed> {
  return useLongPoll(
    ['activity', workspace],
    (cursor, signal) => api('GET', '/api/workspaces/:workspace/activity', { workspace, cursor }, { signal }),
    merge,
  );
}
