import { Menu, NativeSelect, Text } from '@mantine/core';
import { IconClockPlus, IconGitFork, IconPlayerStop, IconTrash, IconUserPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { WorkspaceView } from '../api/types.ts';
import { confirm, DialogForm, openDialog } from '../components/dialogs.tsx';
import { MoreMenu } from '../components/layout.tsx';
import { differences, NamePicker, picked } from '../components/name-picker.tsx';
import { Loaded } from '../components/states.tsx';
import { exactTime } from '../components/time.tsx';
import { UnpushedWork } from '../workspace/git-line.tsx';
import { LIFETIMES, openCreation } from './creation.tsx';
import { useMembers } from './queries.ts';

function SharingForm({ workspace: { name, creator, members } }: { workspace: WorkspaceView }): ReactNode {
  const everyone = useMembers();
  const others = (everyone.data?.members ?? [])
    .filter((each) => each.role !== 'owner' && each.name !== creator)
    .map((each) => each.name);
  const shared = others.filter((other) => members?.includes(other));
  async function save(fields: FormData): Promise<void> {
    for (const [method, member] of differences(shared, picked(fields, 'member')))
      await api(method, '/api/workspaces/:workspace/members/:member', { workspace: name, member });
  }
  return (
    <DialogForm submit="Save" act={save} done="Sharing saved">
      <Text>Owners and its creator always see it.</Text>
      <Loaded query={everyone}>
        {() => (
          <NamePicker
            name="member"
            legend="Also shared with"
            about={others.length > 0 ? undefined : 'There is nobody else yet. An owner can invite members.'}
            choices={others}
            chosen={shared}
          />
        )}
      </Loaded>
    </DialogForm>
  );
}

export function WorkspaceMenu({ workspace }: { workspace: WorkspaceView }): ReactNode {
  const [, navigate] = useLocation();
  const { name, status, expiresAt, canManage } = workspace;

  if (!useSession().canChange) return null;

  const stop = (): void =>
    confirm(`Stop ${name}?`, 'Every process in it ends. Its files stay, and the next call starts it again.', {
      submit: 'Stop',
      act: () => api('POST', '/api/workspaces/:workspace/stop', { workspace: name }),
      done: `Stopped ${name}`,
    });
  const extend = (): void =>
    openDialog(
      `Extend ${name}`,
      <DialogForm
        submit="Extend"
        act={(fields) =>
          api('POST', '/api/workspaces/:workspace/extend', { workspace: name, minutes: Number(fields.get('minutes')) })
        }
        done={(extended) => `${name} now expires on ${exactTime(extended.expiresAt ?? '')}`}
      >
        <NativeSelect name="minutes" label="Put off its expiry by" data={LIFETIMES} data-autofocus />
      </DialogForm>,
    );
  const remove = (): void =>
    confirm(
      `Delete ${name}?`,
      <>
        Its processes end and agents lose it. Its files are kept for as long as the server allows recovery.{' '}
        <UnpushedWork workspace={name} />
      </>,
      {
        submit: 'Delete',
        act: () => api('DELETE', '/api/workspaces/:workspace', { workspace: name }),
        done: ({ recoverableUntil: until, warning }) =>
          [`Deleted ${name}`, until && `It can be recovered until ${exactTime(until)}`, warning]
            .filter(Boolean)
            .join('. '),
        onSuccess: () => navigate('/workspaces'),
      },
    );

  return (
    <MoreMenu subject={name}>
      <Menu.Item leftSection={<IconGitFork size={16} />} onClick={() => openCreation({ workspace: name })}>
        Fork
      </Menu.Item>
      {expiresAt && (
        <Menu.Item leftSection={<IconClockPlus size={16} />} onClick={extend}>
          Extend
        </Menu.Item>
      )}
      {canManage && (
        <Menu.Item
          leftSection={<IconUserPlus size={16} />}
          onClick={() => openDialog(`Share ${name}`, <SharingForm workspace={workspace} />)}
        >
          Share
        </Menu.Item>
      )}
      <Menu.Item leftSection={<IconPlayerStop size={16} />} disabled={status !== 'running'} onClick={stop}>
        Stop
      </Menu.Item>
      {canManage && (
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
          Delete
        </Menu.Item>
      )}
    </MoreMenu>
  );
}
