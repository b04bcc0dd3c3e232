import { useInfiniteQuery } from '@tanstack/react-query';
import { REFRESHED } from './queries.ts';
import { get, type Query } from './request.ts';

export interface Pages<Page> {
  data: Page[] | undefined;
  error: Error | null;
  refetch(): unknown;
  hasMore: boolean;
  /** Reads the next page, unless there is none or one is on its way. */
  more(): void;
}

/** A long reply, read as far as the person scrolls. `next` gives what a request for the following page adds. */
export function usePages<Page>(
  path: string,
  query: Query,
  next: (page: Page, pages: Page[]) => Query | undefined,
): Pages<Page> {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: [REFRESHED, 'pages', path, query],
    queryFn: ({ pageParam, signal }) => get<Page>(path, { ...query, ...pageParam }, signal),
    initialPageParam: {} as Query,
    getNextPageParam: next,
    gcTime: 0,
    // That would read every page again, and comparing them would take as long.
    refetchOnWindowFocus: false,
    structuralSharing: false,
  });
  const more = (): void => void (hasNextPage && !isFetching && !error && fetchNextPage());
  return { data: data?.pages, error, refetch, hasMore: hasNextPage, more };
}
