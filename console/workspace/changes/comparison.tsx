import { Alert, Anchor, Badge, Button, Group, NativeSelect, Paper, Text } from '@mantine/core';
import { IconEqual } from '@tabler/icons-react';
import { type ReactNode, useMemo, useRef } from 'react';
import { Link } from 'wouter';
import { useChoices } from '../../api/address.ts';

import { useSession } from '../../api/session.ts';
import type { Checkpoint } from '../../api/types.ts';
import { CodeView } from '../../components/code-view.tsx';
import { count, visible } from '../../components/format.ts';
import { Empty } from '../../components/states.tsx';
import { Mono } from '../../components/text.tsx';
import type { ListHandle } from '../../components/virtual-list.tsx';
import { LoadedLive, useLivePages } from '../live-pages.tsx';
import { type FileHeading, fileLines } from './file-lines.ts';
import { askToRestore } from './restore.tsx';

const FILES_A_PAGE = 200;
const COLORS = { added: 'green', deleted: 'red', modified: 'blue' };

function Tally({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <Text span size="xs" fw={600} flex="none">
      <Text span inherit c="var(--mantine-color-green-light-color)">
        {added > 0 && `+${added.toLocaleString('en')} `}
      </Text>
      <Text span inherit c="var(--mantine-color-red-light-color)">
        {removed > 0 && `−${removed.toLocaleString('en')}`}
      </Text>
    </Text>
  );
}

interface Props {
  workspace: string;
  from: Checkpoint;
  to?: string;
  path?: string;
}

/** What differs between a checkpoint and a later one, or now. */
export function Comparison({ workspace, from, to, path }: Props): ReactNode {
  const { canChange } = useSession();
  const { linkTo } = useChoices();
  const view = useRef<ListHandle>(null);
  const query = { from: from.id, to, path, diff: true, limit: FILES_A_PAGE };
  const pages = useLivePages('/api/workspaces/:workspace/changes', { workspace, ...query }, ({ total }, { length }) =>
    length * FILES_A_PAGE < total ? { offset: length * FILES_A_PAGE } : undefined,
  );
  const lines = useMemo(() => pages.data?.flatMap(fileLines) ?? [], [pages.data]);
  const headings = useMemo(
    () => lines.flatMap((line, index) => (line.kind === 'file' ? { ...(line as FileHeading), index } : [])),
    [lines],
  );
  const sum = (field: 'added' | 'removed'): number => headings.reduce((total, heading) => total + heading[field], 0);

  const heading = ({ file, added, removed }: FileHeading): ReactNode => (
    <Group className="file-heading" gap="xs" wrap="nowrap" mih={40}>
      <Badge color={COLORS[file.status]} tt="capitalize" size="sm">
        {file.status}
      </Badge>
      <Anchor component={Link} href={linkTo({ from: from.id, to, path: file.path })} c="inherit" miw={0} lh={1.2}>
        <Mono fw={600}>{file.path}</Mono>
      </Anchor>
      <Tally added={added} removed={removed} />
      {canChange && (
        <Button
          ml="auto"
          size="compact-xs"
          variant="default"
          aria-label={`Restore ${visible(file.path)}`}
          onClick={() => askToRestore(workspace, from, file.path)}
        >
          Restore
        </Button>
      )}
    </Group>
  );

  return (
    <LoadedLive pages={pages}>
      {(read) => {
        const leftOut = read[0]?.leftOut;
        return (
          <>
            {lines.length === 0 ? (
              <Empty icon={IconEqual} title={read[0]?.isCompared === false ? 'Not compared' : 'Nothing differs'}>
                {read[0]?.isCompared === false
                  ? 'Checkpoints leave this path out, unless they are whole.'
                  : 'Dependencies and the home folder were not compared. Choose an earlier checkpoint to see what has changed since.'}
              </Empty>
            ) : (
              <Paper style={{ overflow: 'hidden' }}>
                <Group px="sm" py={8} gap="xs">
                  <Text fw={550}>
                    {pages.hasMore ? count(read[0]?.total ?? 0, 'path') : count(headings.length, 'file')} changed
                  </Text>
                  {!pages.hasMore && <Tally added={sum('added')} removed={sum('removed')} />}
                  {path && (
                    <Anchor component={Link} href={linkTo({ from: from.id, to })} size="sm" ml="auto">
                      Show all files
                    </Anchor>
                  )}
                  {headings.length > 1 && (
                    <NativeSelect
                      aria-label="Jump to a file"
                      size="xs"
                      ml="auto"
                      w={130}
                      value=""
                      data={[
                        { value: '', label: 'Jump to a file' },
                        ...headings.map(({ index, text }) => ({ value: String(index), label: visible(text) })),
                      ]}
                      onChange={({ target }) => view.current?.scrollTo(Number(target.value))}
                    />
                  )}
                </Group>
                <CodeView
                  ref={view}
                  label="Diff"
                  lines={lines}
                  maxHeight="max(24rem, 100dvh - 20rem)"
                  heading={(line) => heading(line as FileHeading)}
                  onEnd={pages.more}
                />
              </Paper>
            )}
            {read.some(({ diffTruncated }) => diffTruncated) && (
              <Alert color="yellow">
                This diff is too long to show whole. Choose a file’s name to see that file alone.
              </Alert>
            )}
            {leftOut && leftOut.count > 0 && (
              <Text size="xs" c="dimmed">
                Checkpoints leave out {count(leftOut.count, 'path')}:{' '}
                {visible(
                  leftOut.first
                    .slice(0, 5)
                    .map((each) => each.path)
                    .join(', '),
                )}
                {leftOut.count > 5 && ' and more'}.
              </Text>
            )}
          </>
        );
      }}
    </LoadedLive>
  );
}
