import { Alert, Anchor } from '@mantine/core';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { type NextPage, type Pages, usePages } from '../api/pages.ts';
import type { ApiError } from '../api/request.ts';
import type { GetPath, Input, Reply } from '../api/types.ts';
import { Loaded } from '../components/states.tsx';
import { useFeed } from './activity/feed.ts';

const AFTER_A_CALL_MS = 1000;
/** Processes and people change files too, and no call tells of that. */
const OTHERWISE_MS = 10_000;
/** The pause after a read is at least this many times as long as the read, so that a large view stays cheap. */
const PAUSE_PER_READ = 4;

type LivePages<Page> = Pages<Page> & { isStopped: boolean };

/** The endpoints that can be told not to start a workspace. */
type WakingPath = { [Path in GetPath]: 'wake' extends keyof Input<'GET', Path> ? Path : never }[GetPath];

/**
 * A view of a workspace's files that keeps itself up to date. Only what a person asks for starts a stopped workspace:
 * the first read, and `refetch`.
 */
export function useLivePages<Path extends WakingPath>(
  path: Path,
  input: Input<'GET', Path> & { workspace: string },
  next?: NextPage<Path>,
): LivePages<Reply<'GET', Path>>;
export function useLivePages(
  path: WakingPath,
  input: { workspace: string },
  next: unknown = () => undefined,
): LivePages<unknown> {
  const mayWake = useRef(true);
  const didWake = useRef(true);
  const askedAt = useRef(0);
  const [calledAt, setCalledAt] = useState(0);
  const cursor = useFeed(input.workspace).data?.cursor;
  useEffect(() => void (cursor && setCalledAt(Date.now())), [cursor]);
  const pages = usePages(path as GetPath, input as never, next as NextPage<GetPath>, {
    extraInput(isFirstPage) {
      if (isFirstPage) askedAt.current = Date.now();
      didWake.current = mayWake.current;
      mayWake.current = false;
      return { wake: didWake.current };
    },
    refreshAfter: (readAt) =>
      Math.max(
        calledAt >= askedAt.current ? AFTER_A_CALL_MS : OTHERWISE_MS,
        PAUSE_PER_READ * (readAt - askedAt.current),
      ),
  });
  function refetch(): unknown {
    mayWake.current = true;
    return pages.refetch();
  }
  // While a start is under way, the error is still that of the read before it.
  const wasNotStarted = !didWake.current || pages.isFetching;
  const isStopped = wasNotStarted && (pages.error as ApiError | null)?.code === 'E_WORKSPACE_UNAVAILABLE';
  return { ...pages, refetch, isStopped };
}

/** As `Loaded`, but what was read stays on the screen when the workspace stops. */
export function LoadedLive<Page>({
  pages,
  children,
}: {
  pages: LivePages<Page>;
  children(data: Page[]): ReactNode;
}): ReactNode {
  const { isStopped, data } = pages;
  return (
    <>
      {isStopped && (
        <Alert color="gray" role="status" py="xs">
          The workspace is not running{data && ', so this is the last that was seen'}.{' '}
          <Anchor component="button" inherit underline="always" onClick={pages.refetch}>
            Start it
          </Anchor>
        </Alert>
      )}
      {isStopped ? data && children(data) : <Loaded query={pages}>{children}</Loaded>}
    </>
  );
}
