import { notifications } from '@mantine/notifications';
import {
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query';
import { ApiError, get, type Query } from './request.ts';

const RETRY_MS = 3000;
/** A busy agent changes its feed hundreds of times a second, and those changes are taken in batches. */
const BETWEEN_POLLS_MS = 200;

/** The first part of the key of each query that is read again after any change. */
export const REFRESHED = 'refreshed';

export function createQueryClient(): QueryClient {
  const retry = (failures: number, error: Error): boolean => failures < 1 && error instanceof ApiError && error.mayPass;
  // A server on this machine is reachable while the browser counts as offline.
  const networkMode = 'always';
  return new QueryClient({
    defaultOptions: { queries: { retry, networkMode }, mutations: { networkMode, gcTime: 0 } },
  });
}

export function useApi<Reply>(
  path: string,
  query: Query = {},
  options: Partial<UseQueryOptions<Reply>> = {},
): UseQueryResult<Reply> {
  return useQuery({
    queryKey: [REFRESHED, path, query],
    queryFn: ({ signal }) => get<Reply>(path, query, signal),
    ...options,
  });
}

/** Follows an endpoint that waits for a change. Plain requests pass through tunnels that buffer event streams. */
export function useLongPoll<Reply extends { cursor: number }>(
  path: string,
  merge?: (known: Reply, news: Reply) => Reply,
): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ['live', path],
    async queryFn({ client, queryKey, signal }) {
      const state = client.getQueryState<Reply>(queryKey);
      // After a failure the server may have restarted, so everything is read anew.
      const known = state?.error ? undefined : state?.data;
      // Over plain HTTP a browser has six connections for all its tabs, so a hidden tab gives its own back.
      const hidden = new AbortController();
      const giveUp = (): void => void (known && document.hidden && hidden.abort());
      document.addEventListener('visibilitychange', giveUp);
      try {
        const news = await get<Reply>(path, { cursor: known?.cursor }, AbortSignal.any([signal, hidden.signal]));
        return known && merge ? merge(known, news) : news;
      } catch (error) {
        if (known && hidden.signal.aborted) return known;
        throw error;
      } finally {
        document.removeEventListener('visibilitychange', giveUp);
      }
    },
    retry: false,
    gcTime: 0,
    refetchInterval: ({ state }) => (state.error ? RETRY_MS : BETWEEN_POLLS_MS),
  });
}

interface ActionOptions<Result> {
  /** A few words that confirm it. */
  done?: string | ((result: Result) => string);
  onSuccess?(result: Result): void;
  /** Whether the caller shows the error itself, as a form does. */
  inline?(): boolean;
}

function reportFailure({ message }: Error, title = 'That did not work'): void {
  notifications.show({ color: 'red', title, message, autoClose: 10_000 });
}

/** A change through the API. It says how it went, and has the page read again. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  { done, onSuccess, inline }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: act,
    onSuccess(result) {
      if (done) notifications.show({ color: 'teal', message: typeof done === 'string' ? done : done(result) });
      onSuccess?.(result);
    },
    onError: (error) => inline?.() || reportFailure(error),
    onSettled: () => void client.invalidateQueries({ queryKey: [REFRESHED] }),
  });
}
