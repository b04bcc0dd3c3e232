import { useInfiniteQuery } from '@tanstack/react-query';
import { REFRESHED } from './queries.ts';
import { read } from './request.ts';
import type { GetPath, Input, Reply } from './types.ts';

export interface Pages<Page> {
  data: Page[] | undefined;
  error: Error | null;
  refetch(): unknown;
  isFetching: boolean;
  hasMore: boolean;
  /** Reads the next page, unless there is none or one is on its way. */
  more(): void;
}

/** What a request for the following page adds, if there is one. */
export type NextPage<Path extends GetPath> = (
  page: Reply<'GET', Path>,
  pages: Reply<'GET', Path>[],
) => Partial<Input<'GET', Path>> | undefined;

/** For pages that are read again and again. */
interface Following {
  /** Called for each request. */
  extraInput(isFirstPage: boolean): object;
  /** The pause in milliseconds before the pages are read again, given when the last read ended. */
  refreshAfter(readAt: number): number;
}

/** A long reply, read as far as the person scrolls.  */
export function usePages<Path extends GetPath>(
  path: Path,
  input: Input<'GET', Path>,
  next: NextPage<Path>,
  following?: Following,
): Pages<Reply<'GET', Path>>;
export function usePages(
  path: string,
  input: unknown,
  next: (page: never, pages: never[]) => unknown,
  following?: Following,
): Pages<unknown> {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: [REFRESHED, 'pages', path, input],
    queryFn({ pageParam: page, signal }) {
      const extra = following?.extraInput(Object.keys(page).length === 0);
      return read(path, { ...(input as object), ...page, ...extra }, signal);
    },
    initialPageParam: {} as object,
    getNextPageParam: next as (page: unknown, pages: unknown[]) => object | undefined,
    gcTime: 0,
    ...(following && { retry: false }),
    refetchInterval: ({ state: { data, dataUpdatedAt, errorUpdatedAt } }) =>
      data && following?.refreshAfter(Math.max(dataUpdatedAt, errorUpdatedAt)),
    // Other pages are neither read again on focus nor compared with the old ones, because both are slow for a long list.
    refetchOnWindowFocus: following !== undefined,
    structuralSharing: following !== undefined,
  });
  const more = (): void => void (hasNextPage && !isFetching && !error && fetchNextPage());
  return { data: data?.pages, error, refetch, isFetching, hasMore: hasNextPage, more };
}
