import { Badge, Button, Checkbox, Menu } from '@mantine/core';
import {
  IconKey,
  IconPencil,
  IconPlugConnected,
  IconPlus,
  IconRefresh,
  IconTerminal2,
  IconTrash,
} from '@tabler/icons-react';
import { keepPreviousData } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { TokenView } from '../../api/types.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { MoreMenu, Page, Row, Rows, Section } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Time } from '../../components/time.tsx';
import { EditTokenForm, NewTokenForm, showSecret } from './token-form.tsx';

function TokenRow({ token }: { token: TokenView }): ReactNode {
  const { id, name, kind, member, scope, status, redirectHost, expiresAt, lastUsedAt } = token;

  const rotate = (): void =>
    confirm(`Rotate ${name}?`, 'It gets a new secret, and the old one stops working at once.', {
      submit: 'Rotate',
      act: () => api('POST', '/api/tokens/:id/rotate', { id }),
      onSuccess: showSecret,
    });
  const revoke = (): void =>
    confirm(`Revoke ${name}?`, 'Whatever uses it is cut off at once. This cannot be undone.', {
      submit: 'Revoke',
      act: () => api('DELETE', '/api/tokens/:id', { id }),
      done: 'Revoked',
    });
  const facts = [
    `${member}’s`,
    redirectHost && `returns to ${redirectHost}`,
    (kind === 'agent' || kind === 'grant') && (scope.workspaces?.join(', ') ?? 'all workspaces'),
    scope.groups && `only ${scope.groups.join(', ')}`,
  ];
  return (
    <Row
      title={name}
      badges={
        <>
          {kind === 'admin' && <Badge color="violet">Admin</Badge>}
          {scope.readOnly && <Badge color="gray">Read-only</Badge>}
          {status !== 'active' && (
            <Badge color="red" tt="capitalize">
              {status}
            </Badge>
          )}
        </>
      }
      detail={
        <>
          {facts.filter(Boolean).join(' · ')} ·{' '}
          {lastUsedAt ? (
            <>
              used <Time at={lastUsedAt} />
            </>
          ) : (
            'never used'
          )}
          {status === 'active' && expiresAt && (
            <>
              {' '}
              · expires <Time at={expiresAt} />
            </>
          )}
        </>
      }
    >
      {status === 'active' && (
        <MoreMenu subject={name}>
          {kind !== 'login' && (
            <Menu.Item
              leftSection={<IconPencil size={16} />}
              onClick={() => openDialog(`Edit ${name}`, <EditTokenForm token={token} />, 'lg')}
            >
              Edit
            </Menu.Item>
          )}
          {(kind === 'agent' || kind === 'admin') && (
            <Menu.Item leftSection={<IconRefresh size={16} />} onClick={rotate}>
              Rotate
            </Menu.Item>
          )}
          <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={revoke}>
            Revoke
          </Menu.Item>
        </MoreMenu>
      )}
    </Row>
  );
}

function TokenRows({ tokens, children: empty }: { tokens: TokenView[]; children: ReactNode }): ReactNode {
  if (tokens.length === 0) return empty;
  return (
    <Rows>
      {tokens.map((token) => (
        <TokenRow key={token.id} token={token} />
      ))}
    </Rows>
  );
}

export function TokensPage(): ReactNode {
  const [all, setAll] = useState(false);
  const list = useApi('/api/tokens', { all }, { placeholderData: keepPreviousData });
  const action = (
    <Button leftSection={<IconPlus size={16} />} onClick={() => openDialog('New token', <NewTokenForm />, 'lg')}>
      New token
    </Button>
  );
  return (
    <Page title="Tokens and grants" about="What agents and scripts get in with." actions={action}>
      <Loaded query={list}>
        {({ tokens }) => (
          <>
            <Section title="Tokens">
              <TokenRows tokens={tokens.filter(({ kind }) => kind === 'agent' || kind === 'admin')}>
                <Empty icon={IconKey} title="No tokens">
                  Make one for each agent, so that you can tell them apart and revoke one alone.
                </Empty>
              </TokenRows>
            </Section>
            <Section title="Grants">
              <TokenRows tokens={tokens.filter(({ kind }) => kind === 'grant')}>
                <Empty icon={IconPlugConnected} title="No grants">
                  A client that signs in with OAuth, such as Claude or ChatGPT, appears here once approved.
                </Empty>
              </TokenRows>
            </Section>
            <Section title="Command lines">
              <TokenRows tokens={tokens.filter(({ kind }) => kind === 'login')}>
                <Empty icon={IconTerminal2} title="No command lines">
                  A machine on which someone runs berth login appears here once they allow it.
                </Empty>
              </TokenRows>
            </Section>
            <Checkbox
              label="Show the revoked and the expired"
              checked={all}
              onChange={({ target }) => setAll(target.checked)}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
