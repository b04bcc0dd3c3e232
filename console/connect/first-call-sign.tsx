import { Alert, Button, Group, Loader, Text } from '@mantine/core';
import { IconCircleCheckFilled } from '@tabler/icons-react';
import { type ReactNode, useRef } from 'react';
import { Link } from 'wouter';
import { useApi } from '../api/queries.ts';
import type { AgentsView } from '../api/types.ts';
import { Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';

function reveal(sign: HTMLElement | null): void {
  sign?.scrollIntoView({ block: 'nearest' });
}

function Sign({ agents }: AgentsView): ReactNode {
  // An agent that was at work already says nothing about the one being set up.
  const earlier = useRef(new Set(agents.map(({ tokenId }) => tokenId))).current;
  const newcomer = agents.find(({ tokenId }) => !earlier.has(tokenId));
  if (newcomer) {
    return (
      <Alert ref={reveal} role="status" color="green" title="Connected" icon={<IconCircleCheckFilled />}>
        <Group justify="space-between" gap="sm">
          <Text>
            <bdi>{newcomer.client}</bdi> called <Mono>{newcomer.tool}</Mono> <Time at={newcomer.at} />.
          </Text>
          <Button component={Link} href="/workspaces" color="green">
            Watch it work
          </Button>
        </Group>
      </Alert>
    );
  }
  const title = earlier.size > 0 ? 'Waiting for a new agent' : 'Waiting for the first call';
  return (
    <Alert role="status" color="gray" variant="default" title={title} icon={<Loader size={16} />}>
      <Text c="dimmed">
        Try “Use Berth to tell me what is in my workspace.” This turns green when the call arrives.
      </Text>
      {earlier.size > 0 && (
        <Text c="dimmed" mt={4}>
          Connected already: {[...new Set(agents.map(({ client }) => client))].join(', ')}.
        </Text>
      )}
    </Alert>
  );
}

export function FirstCallSign(): ReactNode {
  const agents = useApi('/api/agents', {}, { refetchInterval: 1000, gcTime: 0 });
  return <Loaded query={agents}>{(view) => <Sign {...view} />}</Loaded>;
}
