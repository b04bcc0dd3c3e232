import { Anchor, Badge, Box, Button, Group, Paper, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconBox, IconClock, IconPlus, IconUsers } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useApi } from '../api/queries.ts';
import { route } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { WorkspaceView } from '../api/types.ts';
import { bytes } from '../components/format.ts';
import { Page } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Time } from '../components/time.tsx';
import { openCreation } from './creation.tsx';
import { DeletedWorkspaces } from './deleted.tsx';
import { membersOf, StateBadges, usageOf } from './facts.tsx';
import { USAGE_REFRESH_MS } from './queries.ts';
import { WorkspaceMenu } from './workspace-menu.tsx';

function Card({ workspace }: { workspace: WorkspaceView }): ReactNode {
  const { name, source, template, expiresAt, diskBytes, diskBudgetBytes } = workspace;
  const origin = source ?? (template && `the ${template} template`);
  const fullness = diskBudgetBytes ? (100 * (diskBytes ?? 0)) / diskBudgetBytes : 0;
  return (
    <Paper component="article" aria-label={name} p="md" className="card">
      <Stack gap="md" h="100%" justify="space-between">
        <Group justify="space-between" wrap="nowrap" align="flex-start">
          <Box miw={0}>
            <Group gap={8}>
              <Anchor
                component={Link}
                href={route`/workspaces/${name}`}
                fw={650}
                size="md"
                c="inherit"
                underline="never"
              >
                {name}
              </Anchor>
              <StateBadges status={workspace.status} paused={workspace.paused} setupFailure={workspace.setupFailure} />
              {workspace.hasFailures && <Badge color="red">Something failed</Badge>}
            </Group>
            {workspace.description && <Text lineClamp={2}>{workspace.description}</Text>}
            <Text size="xs" c="dimmed" truncate>
              {workspace.kind === 'named' ? 'Permanent' : 'Disposable'}
              {origin && `, from ${origin}`}
              {workspace.lastUsedAt && (
                <>
                  , used <Time at={workspace.lastUsedAt} />
                </>
              )}
            </Text>
          </Box>
          <WorkspaceMenu workspace={workspace} />
        </Group>
        <SimpleGrid cols={3}>
          {usageOf(workspace).map(({ label, value = '–' }) => (
            <div key={label}>
              <Text size="xs" c="dimmed">
                {label}
              </Text>
              <Text fw={600} size="md">
                {value}
              </Text>
            </div>
          ))}
        </SimpleGrid>
        {fullness > 75 && (
          <Progress value={fullness} color={fullness >= 100 ? 'red' : 'yellow'} aria-label="Disk budget used" />
        )}
        <Group gap="md" c="dimmed" wrap="nowrap">
          <Group gap={4} wrap="nowrap" flex="none">
            <IconClock size={14} />
            <Text size="xs">
              {expiresAt ? (
                <>
                  Expires <Time at={expiresAt} />
                </>
              ) : (
                'Never expires'
              )}
            </Text>
          </Group>
          <Group gap={4} wrap="nowrap" miw={0}>
            <IconUsers size={14} />
            <Text size="xs" truncate flex={1}>
              {membersOf(workspace)}
            </Text>
          </Group>
        </Group>
      </Stack>
    </Paper>
  );
}

export function WorkspacesPage(): ReactNode {
  const { canChange } = useSession();
  const list = useApi('/api/workspaces', {}, { refetchInterval: USAGE_REFRESH_MS });
  const create = canChange && (
    <Button leftSection={<IconPlus size={16} />} onClick={() => openCreation()}>
      New workspace
    </Button>
  );
  return (
    <Page
      title="Workspaces"
      about="Where your agents work. A stopped one starts again at its next call."
      actions={create}
    >
      <Loaded query={list}>
        {({ workspaces, quota }) => (
          <Stack gap="sm">
            {workspaces.length === 0 && (
              <Empty icon={IconBox} title="No workspace is shared with you">
                Whoever made a workspace can share it, and so can an owner.
              </Empty>
            )}
            <div className="cards">
              {workspaces.map((workspace) => (
                <Card key={workspace.id} workspace={workspace} />
              ))}
            </div>
            {canChange && (
              <Text size="xs" c="dimmed">
                You have {quota.workspaces} of {quota.maxWorkspaces} disposable workspaces, using{' '}
                {bytes(quota.diskBytes)} of {bytes(quota.maxDiskBytes)}.
              </Text>
            )}
          </Stack>
        )}
      </Loaded>
      <DeletedWorkspaces />
    </Page>
  );
}
