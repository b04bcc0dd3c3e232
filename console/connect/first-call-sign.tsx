import { Alert, Button, Group, Loader, Text } from '@mantine/core';
import { IconCircleCheckFilled } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import type { AgentsView } from '../api/types.ts';
import { Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';

type LatestCall = AgentsView['agents'][number];

/** What is known of the client that is being set up. */
interface Awaited {
  client?: { title: string; takesToken: boolean };
  /** The token that this page made for it. */
  tokenId?: string;
}

function reveal(sign: HTMLElement | null): void {
  sign?.scrollIntoView({ block: 'nearest' });
}

/** The same for "Claude Code", the token `claude-code-2` and the grant "Claude Code (berth)". */
function stemOf(name: string): string {
  return name.toLowerCase().replace(/\(.*|[^a-z]/g, '');
}

function Called({ call: { client, tool, at } }: { call: LatestCall }): ReactNode {
  return (
    <Text>
      <bdi>{client}</bdi> called <Mono>{tool}</Mono> <Time at={at} />.
    </Text>
  );
}

function Sign({ agents, client, tokenId }: AgentsView & Awaited): ReactNode {
  const [earlier] = useState(agents);
  const [confirmed, confirm] = useState<string>();
  const own = useApi('/api/tokens', { member: useSession().member.name, kind: 'agent' }).data?.tokens;
  const fresh = agents.filter((call) => !earlier.some(({ tokenId, at }) => tokenId === call.tokenId && at === call.at));

  // A call does not say which program made it. Where its token leaves that open, the person is asked.
  function isAwaited(call: LatestCall): boolean {
    if (call.tokenId === confirmed) return true;
    if (tokenId) return call.tokenId === tokenId;
    if (!client) return earlier.length === 0;
    const isOnlyToken = client.takesToken && own?.length === 1 && own[0]?.id === call.tokenId;
    return isOnlyToken || stemOf(call.client) === stemOf(client.title);
  }

  const awaited = fresh.find(isAwaited);
  if (awaited) {
    return (
      <Alert ref={reveal} role="status" color="green" title="Connected" icon={<IconCircleCheckFilled />}>
        <Group justify="space-between" gap="sm">
          <Called call={awaited} />
          <Button component={Link} href="/workspaces" color="green">
            Watch it work
          </Button>
        </Group>
      </Alert>
    );
  }
  const title = earlier.length > 0 ? 'Waiting for a new agent' : 'Waiting for the first call';
  return (
    <Alert role="status" color="gray" variant="default" title={title} icon={<Loader size={16} />}>
      <Text c="dimmed">
        Try “Use Berth to tell me what is in my workspace.” This turns green when the call arrives.
      </Text>
      {earlier.length > 0 && (
        <Text c="dimmed" mt={4}>
          Connected already: {[...new Set(earlier.map((call) => call.client))].join(', ')}.
        </Text>
      )}
      {/* In a fixed order, so that a row does not move under the pointer with each call. */}
      {fresh
        .toSorted((a, b) => a.tokenId.localeCompare(b.tokenId))
        .map((call) => (
          <Group key={call.tokenId} justify="space-between" gap="sm" mt="sm">
            <Called call={call} />
            <Button size="xs" variant="default" onClick={() => confirm(call.tokenId)}>
              That is the one
            </Button>
          </Group>
        ))}
    </Alert>
  );
}

export function FirstCallSign(awaited: Awaited): ReactNode {
  const agents = useApi('/api/agents', {}, { refetchInterval: 1000, gcTime: 0 });
  const key = `${awaited.client?.title} ${awaited.tokenId}`;
  return <Loaded query={agents}>{(view) => <Sign key={key} {...view} {...awaited} />}</Loaded>;
}
