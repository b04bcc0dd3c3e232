import { Badge, Button, Menu, PasswordInput, TextInput } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconBrandNotion, IconPencil, IconTrash, IconUserPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { ConnectionView } from '../api/types.ts';
import { confirm, DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { MoreMenu, Row } from '../components/layout.tsx';
import { differences, NamePicker, picked } from '../components/name-picker.tsx';
import { Empty } from '../components/states.tsx';
import { Prose } from '../components/text.tsx';
import { useMembers } from '../workspaces/queries.ts';
import { ConnectionsPage } from './connections-page.tsx';
import { FINDING_COLORS } from './health.tsx';

function ConnectionForm({ connection, taken = [] }: { connection?: ConnectionView; taken?: string[] }): ReactNode {
  async function save(fields: FormData): Promise<unknown> {
    const name = connection?.name ?? textOf(fields, 'name')?.toLowerCase() ?? '';
    if (taken.includes(name))
      throw new Error(`You have a connection named ${name}. Choose another name, or replace its token.`);
    return api('PUT', '/api/notion/connections/:name', {
      name,
      token: textOf(fields, 'token') ?? '',
      rootPageId: textOf(fields, 'root'),
      member: connection?.member,
    });
  }
  return (
    <DialogForm submit="Connect" act={save} done="Notion accepted the token">
      {!connection && (
        <TextInput
          name="name"
          label="Name"
          defaultValue={taken.includes('default') ? '' : 'default'}
          required
          autoCapitalize="none"
        />
      )}
      <PasswordInput
        name="token"
        label="Integration token"
        description="From the integration’s settings in Notion. It is never shown again."
        required
        autoComplete="off"
        data-autofocus
      />
      <TextInput
        name="root"
        label="Root page"
        description="Optional: the link or id of the page under which new pages go."
        defaultValue={connection?.rootPageId}
      />
    </DialogForm>
  );
}

function SharingForm({ connection: { name, member, sharedWith } }: { connection: ConnectionView }): ReactNode {
  const others =
    useMembers()
      .data?.members.map((each) => each.name)
      .filter((each) => each !== member) ?? [];
  async function save(fields: FormData): Promise<void> {
    for (const [method, other] of differences(sharedWith, picked(fields, 'member')))
      await api(method, '/api/notion/connections/:name/shares/:member', { name, member: other });
  }
  return (
    <DialogForm submit="Save" act={save} done="Sharing saved">
      <NamePicker
        name="member"
        legend="Shared with"
        about={
          others.length > 0
            ? 'Their agents can reach every page that this connection can.'
            : 'There is nobody else yet.'
        }
        choices={others}
        chosen={sharedWith}
      />
    </DialogForm>
  );
}

function ConnectionRow({ connection }: { connection: ConnectionView }): ReactNode {
  const { isOwner, canChange } = useSession();
  const { name, member, mine, configured, readable, workspaceName, sharedWith } = connection;
  const check = useAction(() => api('POST', '/api/notion/connections/:name/check', { name, member }), {
    onSuccess: ({ status, detail, remedy = '' }) =>
      notifications.show({
        color: FINDING_COLORS[status],
        message: <Prose text={`${detail} ${remedy}`} />,
        autoClose: 10_000,
      }),
  });
  const remove = (): void =>
    confirm(`Remove ${name}?`, 'Agents can no longer reach Notion through it. Nothing in Notion is changed.', {
      submit: 'Remove',
      act: () => api('DELETE', '/api/notion/connections/:name', { name, member }),
      done: `Removed ${name}`,
    });
  const facts = [
    mine ? 'Yours' : `${member}’s`,
    workspaceName,
    sharedWith.length > 0 && `shared with ${sharedWith.join(', ')}`,
  ];
  return (
    <Row
      title={name}
      badges={
        <>
          {configured && <Badge color="gray">Set by NOTION_TOKEN</Badge>}
          {!readable && <Badge color="red">Unreadable: replace its token</Badge>}
        </>
      }
      detail={facts.filter(Boolean).join(' · ')}
    >
      {canChange && (mine || isOwner) && (
        <>
          <Button variant="default" loading={check.isPending} onClick={() => check.mutate()}>
            Check
          </Button>
          <MoreMenu subject={name}>
            <Menu.Item
              disabled={!mine}
              leftSection={<IconUserPlus size={16} />}
              onClick={() => openDialog(`Share ${name}`, <SharingForm connection={connection} />)}
            >
              Share
            </Menu.Item>
            <Menu.Item
              disabled={configured}
              leftSection={<IconPencil size={16} />}
              onClick={() => openDialog(`New token for ${name}`, <ConnectionForm connection={connection} />)}
            >
              Replace its token
            </Menu.Item>
            <Menu.Item disabled={configured} color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
              Remove
            </Menu.Item>
          </MoreMenu>
        </>
      )}
    </Row>
  );
}

export function NotionPage(): ReactNode {
  return (
    <ConnectionsPage
      title="Notion"
      about="Lets your agents read and write Notion pages. The token stays on the server."
      list={useApi('/api/notion/connections')}
      formTitle="Connect Notion"
      form={(taken) => <ConnectionForm taken={taken} />}
      row={(connection) => <ConnectionRow connection={connection} />}
      empty={
        <Empty icon={IconBrandNotion} title="No connections">
          Create an internal integration in Notion, give it access to your pages, and add its token here.
        </Empty>
      }
    />
  );
}
