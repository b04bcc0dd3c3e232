import { Anchor, Box, Group, Text } from '@mantine/core';
import { memo, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { route } from '../../api/request.ts';
import { visible } from '../../components/format.ts';
import { Loaded } from '../../components/states.tsx';
import { type Extent, type Output, useOutput } from './output.ts';

/** The browser lays a piece out only near the view, and its own search still finds it. The last is always laid out. */
const Piece = memo(({ text, isLast }: { text: string; isLast: boolean }): ReactNode => {
  const lazily = {
    contentVisibility: 'auto',
    containIntrinsicBlockSize: `auto ${text.split('\n').length - 1}lh`,
  } as const;
  return <span style={{ display: 'block', ...(!isLast && lazily) }}>{visible(text)}</span>;
});

/** Stays at the end as output comes, unless the reader has scrolled up. */
function Frame({ pieces, dropped }: Output): ReactNode {
  const frame = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  });
  const numbered = pieces.map((text, index) => ({
    text,
    number: dropped + index,
    isLast: index === pieces.length - 1,
  }));
  return (
    <Box
      component="pre"
      ref={frame}
      role="log"
      aria-live="off"
      aria-label="Output"
      tabIndex={0}
      className="block mono"
      mih="8rem"
      mah="max(16rem, 100dvh - 24rem)"
      c={pieces.length > 0 ? undefined : 'dimmed'}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {dropped > 0 && '[… earlier output …]'}
      {numbered.map(({ number, ...piece }) => (
        <Piece key={number} {...piece} />
      ))}
      {pieces.length === 0 && 'No output.'}
    </Box>
  );
}

export function Log({ workspace, id }: { workspace: string; id: string }): ReactNode {
  const [extent, setExtent] = useState<Extent>('latest');
  const output = useOutput(workspace, id, extent);
  return (
    <Loaded query={output}>
      {(read) => (
        <>
          <Frame {...read} />
          <Group gap="xs">
            {read.isPartial && extent === 'latest' && (
              <Text size="xs" c="dimmed">
                Some of it is left out.{' '}
                <Anchor component="button" inherit onClick={() => setExtent('whole')}>
                  Show the whole log
                </Anchor>
              </Text>
            )}
            <Anchor href={route`/api/workspaces/${workspace}/processes/${id}/log`} download size="xs" ml="auto">
              Download the log
            </Anchor>
          </Group>
        </>
      )}
    </Loaded>
  );
}
