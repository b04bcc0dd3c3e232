import { Alert, Button } from '@mantine/core';
import { IconPlayerPause, IconPlayerPlay } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { confirm } from '../components/dialogs.tsx';
import { count, visible } from '../components/format.ts';
import { Time } from '../components/time.tsx';
import { useFeed } from './activity/feed.ts';

/** Resuming asks first if that would let a call remove the workspace, or open it to others. */
export function PauseButton({ workspace }: { workspace: string }): ReactNode {
  const feed = useFeed(workspace).data;
  const paused = feed?.paused;
  const change = (): Promise<unknown> =>
    api('POST', paused ? '/api/workspaces/:workspace/resume' : '/api/workspaces/:workspace/pause', { workspace });
  const toggle = useAction(change);
  const weighty = feed?.calls.filter((call) => call.paused && call.noteworthy) ?? [];
  const names = weighty.map(({ tool, summary, client }) => visible(`${tool} ${summary}, from ${client}`));
  const ask = (): void =>
    confirm('Resume agents?', `Among the held calls that then go on: ${[...new Set(names)].join('; ')}.`, {
      submit: 'Resume',
      act: change,
    });
  return (
    <Button
      variant={paused ? 'filled' : 'default'}
      leftSection={paused ? <IconPlayerPlay size={16} /> : <IconPlayerPause size={16} />}
      disabled={!feed}
      onClick={() => (paused && weighty.length > 0 ? ask() : toggle.mutate())}
    >
      {paused ? 'Resume agents' : 'Pause agents'}
    </Button>
  );
}

export function PauseNotice({ workspace }: { workspace: string }): ReactNode {
  const feed = useFeed(workspace).data;
  if (!feed?.paused) return null;
  const { member, since, reason } = feed.paused;
  const held = feed.calls.filter((call) => call.paused).length;
  return (
    <Alert color="orange" role="status" icon={<IconPlayerPause />} py="xs">
      Paused by {member} <Time at={since} />
      {reason && `: “${reason}”`}. Every new call waits{held > 0 && `, and ${count(held, 'is', 'are')} held now`}.
      Processes go on, and you can still work here.
    </Alert>
  );
}
