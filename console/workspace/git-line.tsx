import { Anchor, Badge, Group, Text } from '@mantine/core';
import { IconGitBranch, IconGitPullRequest } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useApi } from '../api/queries.ts';
import type { Reply } from '../api/types.ts';
import { count } from '../components/format.ts';

type Repository = Reply<'GET', '/api/workspaces/:workspace/git'>['repositories'][number];

const REFRESH_MS = 5000;
const REQUESTS_SHOWN = 3;
const STATE_COLORS = { open: 'teal', merged: 'violet', closed: 'gray' };

function workIn({ unpushed, uncommitted }: Repository): string[] {
  return [
    ...(unpushed > 0 ? [count(unpushed, 'unpushed commit', 'unpushed commits')] : []),
    ...(uncommitted > 0 ? [count(uncommitted, 'uncommitted change', 'uncommitted changes')] : []),
  ];
}

/** A workspace's branches and pull requests, or nothing if it has none. */
export function GitLine({ workspace }: { workspace: string }): ReactNode {
  const { data } = useApi('/api/workspaces/:workspace/git', { workspace }, { refetchInterval: REFRESH_MS });
  if (!data || data.repositories.length + data.pullRequests.length === 0) return null;
  return (
    <Group role="group" aria-label="Git" gap={4} mt={4} style={{ columnGap: 16 }}>
      {data.repositories.map((each) => (
        <Group key={each.path} gap={4} wrap="nowrap" maw="100%">
          <IconGitBranch size={14} style={{ flexShrink: 0 }} />
          <Text size="xs" truncate>
            {each.path !== '.' && <bdi>{each.path}: </bdi>}
            <bdi>{each.branch ?? each.commit?.slice(0, 7)}</bdi>
            {workIn(each).map((work) => ` · ${work}`)}
          </Text>
        </Group>
      ))}
      {data.pullRequests.slice(0, REQUESTS_SHOWN).map(({ url, number, title, state, draft }) => (
        <Group key={url} gap={4} wrap="nowrap" maw="100%">
          <IconGitPullRequest size={14} style={{ flexShrink: 0 }} />
          <Anchor href={url} target="_blank" rel="noreferrer" size="xs" truncate maw={360}>
            #{number} <bdi>{title}</bdi>
          </Anchor>
          <Badge size="xs" color={STATE_COLORS[state]} style={{ flexShrink: 0 }}>
            {draft && state === 'open' ? 'draft' : state}
          </Badge>
        </Group>
      ))}
    </Group>
  );
}

/** A sentence for whoever is about to delete a workspace. */
export function UnpushedWork({ workspace }: { workspace: string }): ReactNode {
  const work = useApi('/api/workspaces/:workspace/git', { workspace }).data?.repositories.flatMap(workIn) ?? [];
  return work.length > 0 && <b>It has {work.join(' and ')}.</b>;
}
