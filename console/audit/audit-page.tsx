import { ActionIcon, Button, Group, NativeSelect, Paper, Stack, Text, TextInput } from '@mantine/core';
import { useDebouncedCallback, useMediaQuery } from '@mantine/hooks';
import { IconDownload, IconRefresh, IconSearch } from '@tabler/icons-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { useLocation } from 'wouter';
import { useChoices } from '../api/address.ts';
import { usePages } from '../api/pages.ts';
import { type Query, withQuery } from '../api/request.ts';
import type { AuditEntry } from '../api/types.ts';
import { count } from '../components/format.ts';
import { Page } from '../components/layout.tsx';
import { Empty, Loaded, Loading } from '../components/states.tsx';
import { VirtualList } from '../components/virtual-list.tsx';
import { useWorkspaceNames } from '../workspaces/queries.ts';
import { ChainState } from './chain.tsx';
import { EntryRow } from './entry-row.tsx';

const KINDS: Record<string, Query> = {
  Everything: {},
  Calls: { event: 'call' },
  Failures: { outcome: 'failed' },
  Flagged: { flagged: true },
  'Changes by people': { event: 'api' },
  'Sign-ins': { event: 'sign-in' },
};
const HOUR_MS = 3_600_000;
const PERIODS: Record<string, number> = {
  'Any time': 0,
  'Last hour': 1,
  'Last day': 24,
  'Last week': 168,
  'Last 30 days': 720,
};

function Entries({ filters }: { filters: Query }): ReactNode {
  const pages = usePages('/api/audit', { ...filters, limit: 200 }, ({ nextCursor }) =>
    nextCursor === null ? undefined : { cursor: nextCursor, limit: 1000 },
  );
  const entries = useMemo(() => pages.data?.flatMap((page) => page.entries) ?? [], [pages.data]);
  // As in the style sheet, to the pixel: correcting an estimate is slow in a list this long.
  const rowHeight = useMediaQuery('(min-width: 75em)', true, { getInitialValueInEffect: false }) ? 41 : 81;
  // The server searches for a bounded time, so a page can be empty with more to come.
  useEffect(() => {
    if (entries.length === 0) pages.more();
  });
  return (
    <Loaded query={pages}>
      {() => {
        if (entries.length === 0)
          return pages.hasMore ? <Loading /> : <Empty icon={IconSearch} title="No entry matches" />;
        return (
          <>
            <Paper style={{ overflow: 'hidden' }}>
              <VirtualList
                label="Entries"
                count={entries.length}
                key={rowHeight}
                rowHeight={rowHeight}
                maxHeight="max(24rem, 100dvh - 19rem)"
                row={(index) => <EntryRow entry={entries[index] as AuditEntry} />}
                onEnd={pages.more}
              />
            </Paper>
            <Text size="xs" c="dimmed">
              {count(entries.length, 'entry', 'entries')}, newest first{pages.hasMore && '. Scroll for more'}.
            </Text>
          </>
        );
      }}
    </Loaded>
  );
}

export function AuditPage(): ReactNode {
  const { chosen, linkTo } = useChoices();
  const [, navigate] = useLocation();
  const choices = Object.fromEntries(chosen);
  const { search = '', kind = 'Everything', workspace = '', period = 'Any time' } = choices;
  const change = (changed: Query): void => navigate(linkTo({ ...choices, ...changed }), { replace: true });
  const [typed, setTyped] = useState(search);
  const searchFor = useDebouncedCallback((text: string) => change({ search: text }), 300);
  useEffect(() => setTyped(search), [search]);
  const [refreshedAt, setRefreshedAt] = useState(Date.now);
  const hours = PERIODS[period];
  const since = hours ? new Date(refreshedAt - hours * HOUR_MS).toISOString() : undefined;
  const filters = { ...KINDS[kind], search, workspace, since, starts: false, unfinished: true };
  // The log also names workspaces that are gone, and so may an address.
  const workspaces = new Set([...useWorkspaceNames(), workspace].filter(Boolean));
  const download = (
    <Button
      component="a"
      href={withQuery('/api/audit.csv', filters)}
      download
      variant="default"
      leftSection={<IconDownload size={16} />}
    >
      Export CSV
    </Button>
  );
  return (
    <Page
      title="Audit log"
      about="Every call and every change, each entry sealed with the hash of the one before."
      actions={download}
    >
      <Stack gap="sm">
        <ChainState key={refreshedAt} />
        <Group gap="xs">
          <TextInput
            type="search"
            aria-label="Search the log"
            placeholder="Search commands, paths, names"
            leftSection={<IconSearch size={16} />}
            flex="100 1 16rem"
            value={typed}
            onChange={({ target }) => {
              setTyped(target.value);
              searchFor(target.value);
            }}
          />
          <NativeSelect
            aria-label="Kind"
            flex="1 1 auto"
            data={Object.keys(KINDS)}
            value={kind}
            onChange={({ target }) => change({ kind: target.value })}
          />
          <NativeSelect
            aria-label="Workspace"
            flex="1 1 auto"
            data={[{ value: '', label: 'All workspaces' }, ...workspaces]}
            value={workspace}
            onChange={({ target }) => change({ workspace: target.value })}
          />
          <NativeSelect
            aria-label="Period"
            flex="1 1 auto"
            data={Object.keys(PERIODS)}
            value={period}
            onChange={({ target }) => change({ period: target.value })}
          />
          <ActionIcon
            variant="default"
            size={36}
            aria-label="Show the newest"
            title="Show the newest"
            onClick={() => setRefreshedAt(Date.now())}
          >
            <IconRefresh size={16} />
          </ActionIcon>
        </Group>
        <Entries key={`${refreshedAt} ${JSON.stringify(filters)}`} filters={filters} />
      </Stack>
    </Page>
  );
}
