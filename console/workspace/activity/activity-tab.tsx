import { Button, Checkbox, Group, Stack, Text, TextInput } from '@mantine/core';
import { IconActivity, IconSearch } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';

import { Rows } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Handover } from '../handover.tsx';
import { CallRow } from './call-row.tsx';
import { useFeed } from './feed.ts';
import { hasFailed } from './outcome.ts';

function Calls({ workspace }: { workspace: string }): ReactNode {
  const feed = useFeed(workspace);
  const [filter, setFilter] = useState('');
  const [onlyFailed, setOnlyFailed] = useState(false);
  const wanted = filter.trim().toLowerCase();
  const connect = (
    <Button component={Link} href="/connect" variant="default">
      Connect an agent
    </Button>
  );
  return (
    <Loaded query={feed}>
      {({ calls }) => {
        if (calls.length === 0) {
          return (
            <Empty icon={IconActivity} title="No calls yet" action={connect}>
              Each call of an agent appears here as it happens, with its input and its result.
            </Empty>
          );
        }
        const shown = calls
          .filter((call) => !onlyFailed || hasFailed(call))
          .filter(({ tool, client, summary }) => `${tool} ${client} ${summary}`.toLowerCase().includes(wanted))
          .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
          .reverse();
        return (
          <Stack gap="sm">
            <Group wrap="nowrap">
              <TextInput
                type="search"
                aria-label="Filter calls"
                placeholder="Filter calls"
                leftSection={<IconSearch size={16} />}
                flex="0 1 20rem"
                value={filter}
                onChange={(event) => setFilter(event.target.value)}
              />
              <Checkbox
                label="Failed only"
                flex="none"
                checked={onlyFailed}
                onChange={(event) => setOnlyFailed(event.target.checked)}
              />
            </Group>
            {shown.length === 0 ? (
              <Empty icon={IconSearch} title="No recent call matches" />
            ) : (
              <Rows>
                {shown.map((call) => (
                  <CallRow key={call.id} call={call} />
                ))}
              </Rows>
            )}
            <Text size="xs" c="dimmed">
              The latest calls, newest first. The audit log is the lasting record.
            </Text>
          </Stack>
        );
      }}
    </Loaded>
  );
}

export function ActivityTab({ workspace }: { workspace: string }): ReactNode {
  return (
    <>
      <Handover workspace={workspace} />
      <Calls workspace={workspace} />
    </>
  );
}
