import { useInfiniteQuery } from '@tanstack/react-query';
import { REFRESHED } from './queries.ts';
import { read } from './request.ts';
import type { GetPath, Input, Reply } from './types.ts';

export interface Pages<Page> {
  data: Page[] | undefined;
  error: Error | null;
  refetch(): unknown;
  hasMore: boolean;
  /** Reads the next page, unless there is none or one is on its way. */
  more(): void;
}

/** A long reply, read as far as the person scrolls. `next` gives what a request for the following page adds. */
export function usePages<Path extends GetPath>(
  path: Path,
  input: Input<'GET', Path>,
  next: (page: Reply<'GET', Path>, pages: Reply<'GET', Path>[]) => Partial<Input<'GET', Path>> | undefined,
): Pages<Reply<'GET', Path>> {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: [REFRESHED, 'pages', path, input],
    queryFn: ({ pageParam, signal }) =>
      read(path, { ...input, ...(pageParam as object) }, signal) as Promise<Reply<'GET', Path>>,
    initialPageParam: {} as Partial<Input<'GET', Path>>,
    getNextPageParam: next,
    gcTime: 0,
    // Pages are neither read again on focus nor compared with the old ones, because both are slow for a long list.
    refetchOnWindowFocus: false,
    structuralSharing: false,
  });
  const more = (): void => void (hasNextPage && !isFetching && !error && fetchNextPage());
  return { data: data?.pages, error, refetch, hasMore: hasNextPage, more };
}
