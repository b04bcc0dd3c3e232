import { Alert, Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import {
  IconActivity,
  IconClockPlay,
  IconCpu,
  IconFolder,
  IconGitCompare,
  IconHandStop,
  IconTerminal2,
  IconWorldWww,
} from '@tabler/icons-react';
import { lazy, type ReactNode, Suspense } from 'react';
import { Link, Redirect } from 'wouter';
import { useApi } from '../api/queries.ts';
import { type ApiError, route } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { WorkspaceView } from '../api/types.ts';
import { usePendingApprovals } from '../approvals/pending.ts';
import { count } from '../components/format.ts';
import { Loaded, Loading } from '../components/states.tsx';
import { Time } from '../components/time.tsx';
import { Nowhere } from '../shell/nowhere.tsx';
import { StateBadges, usageOf } from '../workspaces/facts.tsx';
import { USAGE_REFRESH_MS } from '../workspaces/queries.ts';
import { WorkspaceMenu } from '../workspaces/workspace-menu.tsx';
import { ActivityTab } from './activity/activity-tab.tsx';
import { useFeed } from './activity/feed.ts';
import { ChangesTab } from './changes/changes-tab.tsx';
import { FilesTab } from './files/files-tab.tsx';
import { GitLine } from './git-line.tsx';
import { JobsTab } from './jobs/jobs-tab.tsx';
import { OpenInEditor } from './open-in-editor.tsx';
import { PauseButton, PauseNotice } from './pause.tsx';
import { PreviewsTab } from './previews-tab.tsx';
import { ProcessesTab } from './processes/processes-tab.tsx';

const TerminalTab = lazy(async () => ({ default: (await import('./terminal/terminal-tab.tsx')).TerminalTab }));

const TABS = [
  { id: 'activity', label: 'Activity', icon: IconActivity, content: ActivityTab },
  { id: 'processes', label: 'Processes', icon: IconCpu, content: ProcessesTab },
  { id: 'terminal', label: 'Terminal', icon: IconTerminal2, content: TerminalTab },
  { id: 'files', label: 'Files', icon: IconFolder, content: FilesTab },
  { id: 'changes', label: 'Changes', icon: IconGitCompare, content: ChangesTab },
  { id: 'previews', label: 'Previews', icon: IconWorldWww, content: PreviewsTab },
  { id: 'jobs', label: 'Jobs', icon: IconClockPlay, content: JobsTab },
];

function Header({ workspace }: { workspace: WorkspaceView }): ReactNode {
  const { name, status, expiresAt } = workspace;
  const { canChange } = useSession();
  const paused = useFeed(name).data?.paused;
  const waiting = usePendingApprovals().data?.approvals.filter((each) => each.workspace === name).length ?? 0;

  const usage = usageOf(workspace).flatMap(({ label, value }) => (value ? `${label} ${value}` : []));
  return (
    <>
      <Group justify="space-between" align="flex-end" gap="sm">
        <Box flex="1 1 14rem">
          <Anchor component={Link} href="/workspaces" size="xs" c="dimmed">
            Workspaces
          </Anchor>
          <Group gap="xs">
            <Title order={1}>{name}</Title>
            <StateBadges status={status} paused={Boolean(paused)} setupFailure={workspace.setupFailure} />
          </Group>
          <Text size="xs" c="dimmed" mt={2}>
            {[...usage, `Network ${workspace.network}`].join(' · ')}
            {expiresAt && (
              <>
                {' '}
                · Expires <Time at={expiresAt} />
              </>
            )}
          </Text>
          <GitLine workspace={name} />
        </Box>
        <Group gap="xs">
          {canChange && <OpenInEditor workspace={name} />}
          {canChange && <PauseButton workspace={name} />}
          <WorkspaceMenu workspace={workspace} />
        </Group>
      </Group>
      <PauseNotice workspace={name} />
      {waiting > 0 && (
        <Alert color="yellow" visibleFrom="sm" role="status" icon={<IconHandStop />} py="xs">
          {count(waiting, 'call waits', 'calls wait')} for approval.{' '}
          <Anchor component={Link} href="/approvals" inherit underline="always">
            Review
          </Anchor>
        </Alert>
      )}
    </>
  );
}

function Tabs({ name, current }: { name: string; current: string }): ReactNode {
  return (
    <nav className="tabs" aria-label="Workspace">
      {TABS.map(({ id, label, icon: Picture }) => (
        <Link key={id} href={route`/workspaces/${name}/${id}`} aria-current={id === current ? 'page' : undefined}>
          <Picture size={16} stroke={1.7} />
          {label}
        </Link>
      ))}
    </nav>
  );
}

export function WorkspacePage({ name, tab }: { name: string; tab: string }): ReactNode {
  const workspace = useApi('/api/workspaces/:workspace', { workspace: name }, { refetchInterval: USAGE_REFRESH_MS });
  const current = TABS.find(({ id }) => id === tab);
  useDocumentTitle(`${name} · ${current?.label} · Berth`);
  if (!current) return <Redirect replace to={route`/workspaces/${name}`} />;
  if ((workspace.error as ApiError | null)?.code === 'E_NOT_FOUND') {
    return (
      <Nowhere title="There is no such workspace for you">
        It may have been deleted or have expired, or it is not shared with you.
      </Nowhere>
    );
  }
  return (
    <Loaded query={workspace}>
      {(view) => (
        <Stack>
          <Header workspace={view} />
          <Tabs name={view.name} current={current.id} />
          <Suspense fallback={<Loading />}>
            <current.content workspace={view.name} />
          </Suspense>
        </Stack>
      )}
    </Loaded>
  );
}
