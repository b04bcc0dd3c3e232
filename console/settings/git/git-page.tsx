import { Badge, Button, Menu } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconBox, IconFilter, IconGitBranch, IconPencil, IconTrash, IconUserPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { MoreMenu, Row } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { Prose } from '../../components/text.tsx';
import { ConnectionsPage } from '../connections-page.tsx';
import { FINDING_COLORS } from '../health.tsx';
import {
  FORGES,
  type GitConnection,
  LendingForm,
  LimitsForm,
  NewConnectionForm,
  SharingForm,
  TokenForm,
} from './connection-forms.tsx';
import { PushRules } from './push-rules.tsx';

function ConnectionRow({ connection }: { connection: GitConnection }): ReactNode {
  const { isOwner, canChange } = useSession();
  const { name, member, mine, kind, account, repositories, readOnly, sharedWith, lentTo } = connection;
  const check = useAction(() => api('POST', '/api/git/connections/:name/check', { name, member }), {
    onSuccess: ({ status, detail }) =>
      notifications.show({ color: FINDING_COLORS[status], message: <Prose text={detail} />, autoClose: 10_000 }),
  });
  const remove = (): void =>
    confirm(`Remove ${name}?`, 'Workspaces lose it at once. Its token stays valid until it is revoked on the forge.', {
      submit: 'Remove',
      act: () => api('DELETE', '/api/git/connections/:name', { name, member }),
      done: `Removed ${name}`,
    });
  const facts = [
    mine ? 'Yours' : `${member}’s`,
    `${FORGES[kind].label}, as ${account.login}`,
    repositories.join(', ') || 'all repositories',
    sharedWith.length > 0 && `shared with ${sharedWith.join(', ')}`,
    lentTo.length > 0 && `lent to ${lentTo.join(', ')}`,
  ];
  const items = [
    { label: 'Limit', icon: IconFilter, form: LimitsForm, title: `Limit ${name}`, isOffered: mine },
    { label: 'Lend to workspaces', icon: IconBox, form: LendingForm, title: `Lend ${name}`, isOffered: mine },
    {
      label: 'Share with members',
      icon: IconUserPlus,
      form: SharingForm,
      title: `Share ${name}`,
      isOffered: mine && isOwner,
    },
    { label: 'Replace its token', icon: IconPencil, form: TokenForm, title: `New token for ${name}`, isOffered: true },
  ];
  return (
    <Row
      title={name}
      badges={readOnly && <Badge color="gray">Read only</Badge>}
      detail={facts.filter(Boolean).join(' · ')}
    >
      {canChange && (mine || isOwner) && (
        <>
          <Button variant="default" loading={check.isPending} onClick={() => check.mutate()}>
            Check
          </Button>
          <MoreMenu subject={name}>
            {items
              .filter(({ isOffered }) => isOffered)
              .map((item) => (
                <Menu.Item
                  key={item.label}
                  leftSection={<item.icon size={16} />}
                  onClick={() => openDialog(item.title, <item.form connection={connection} />)}
                >
                  {item.label}
                </Menu.Item>
              ))}
            <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
              Remove
            </Menu.Item>
          </MoreMenu>
        </>
      )}
    </Row>
  );
}

export function GitPage(): ReactNode {
  return (
    <ConnectionsPage
      title="Git"
      about="Lets your workspaces clone, push and open pull requests. The token stays on the server."
      list={useApi('/api/git/connections')}
      formTitle="Connect a forge"
      form={(taken) => <NewConnectionForm taken={taken} />}
      row={(connection) => <ConnectionRow connection={connection} />}
      empty={
        <Empty icon={IconGitBranch} title="No connections">
          Create an access token on GitHub, GitLab, Gitea or Forgejo, and add it here.
        </Empty>
      }
    >
      <PushRules />
    </ConnectionsPage>
  );
}
