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
import { useId, useRef } from 'react';
import { ApiError, read } from './request.ts';
import type { GetPath, Input, Reply } from './types.ts';

const RETRY_MS = 3000;
/** A busy agent changes its feed hundreds of times a second, so polls are spaced to take those changes in batches. */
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

type Options<Path extends GetPath> = Partial<UseQueryOptions<Reply<'GET', Path>>>;
/** The input may be left out where none of its fields is required. */
type Arguments<Path extends GetPath> =
  Record<string, never> extends Input<'GET', Path>
    ? [input?: Input<'GET', Path>, options?: Options<Path>]
    : [input: Input<'GET', Path>, options?: Options<Path>];

export function useApi<Path extends GetPath>(
  path: Path,
  ...[input, options]: Arguments<Path>
): UseQueryResult<Reply<'GET', Path>>;
export function useApi(path: string, input: unknown = {}, options: object = {}): UseQueryResult<unknown> {
  return useQuery({
    queryKey: [REFRESHED, path, input],
    queryFn: ({ signal }) => read(path, input, signal),
    ...options,
  });
}

/** Follows an endpoint that waits for a change. Plain requests pass through tunnels that buffer event streams. */
export function useLongPoll<News extends { cursor: number }>(
  key: string[],
  poll: (cursor: number | undefined, signal: AbortSignal) => Promise<News>,
  merge?: (known: News, news: News) => News,
): UseQueryResult<News> {
  return useQuery({
    queryKey: ['live', ...key],
    async queryFn({ client, queryKey, signal }) {
      const state = client.getQueryState<News>(queryKey);
      // After a failure the server may have restarted, so everything is read anew.
      const known = state?.error ? undefined : state?.data;
      // Over plain HTTP a browser has six connections for all its tabs, so a hidden tab gives its own back.
      const hidden = new AbortController();
      const giveUp = (): void => void (known && document.hidden && hidden.abort());
      document.addEventListener('visibilitychange', giveUp);
      try {
        const news = await poll(known?.cursor, AbortSignal.any([signal, hidden.signal]));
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

/**
 * A change through the API. It says how it went, and has the page read again. Its requests go out one at a time, in the
 * order in which they were made, and one that repeats the latest while that is under way is dropped.
 */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  { done, onSuccess, inline }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  const underWay = useRef<{ input: Input }>(undefined);
  const mutation = useMutation({
    scope: { id: useId() },
    mutationFn: act,
    onSuccess(result) {
      if (done) notifications.show({ color: 'teal', message: typeof done === 'string' ? done : done(result) });
      onSuccess?.(result);
    },
    onError: (error) => inline?.() || reportFailure(error),
    onSettled: () => void client.invalidateQueries({ queryKey: [REFRESHED] }),
  });
  function mutate(input: Input): void {
    if (underWay.current && underWay.current.input === input) return;
    const started = { input };
    underWay.current = started;
    const release = (): void => {
      if (underWay.current === started) underWay.current = undefined;
    };
    mutation.mutateAsync(input).then(release, release);
  }
  return { ...mutation, mutate: mutate as typeof mutation.mutate };
}
