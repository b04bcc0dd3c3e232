import { Badge, Button, Checkbox, Menu, Text, Textarea, TextInput } from '@mantine/core';
import { IconLock, IconPencil, IconPlus, IconTrash } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import type { SecretView } from '../api/types.ts';
import { confirm, DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { MoreMenu, Page, Row, Rows } from '../components/layout.tsx';
import { differences, NamePicker, picked } from '../components/name-picker.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';
import { useWorkspaceNames } from '../workspaces/queries.ts';

function BrokeringFields({ brokered }: { brokered?: SecretView['brokered'] }): ReactNode {
  const [hosts, setHosts] = useState(brokered?.hosts.join(', ') ?? '');
  return (
    <>
      <TextInput
        name="hosts"
        label="Only for these hosts"
        description={
          hosts.trim()
            ? 'Workspaces hold a placeholder. Berth puts the value into their requests to these hosts.'
            : 'With no host, workspaces hold the value itself, and an agent can read it.'
        }
        placeholder="api.example.com"
        value={hosts}
        onChange={(event) => setHosts(event.currentTarget.value)}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
      />
      {hosts.trim() && (
        <>
          <TextInput name="header" label="Header" defaultValue={brokered?.header ?? 'Authorization'} required />
          <Checkbox name="allowHttp" label="Also send it without TLS" defaultChecked={brokered?.allowHttp} />
        </>
      )}
    </>
  );
}

function SecretForm({ secret, taken = [] }: { secret?: SecretView; taken?: string[] }): ReactNode {
  const having = (configured: boolean): string[] =>
    secret?.workspaces.filter((each) => each.configured === configured).map(({ name }) => name) ?? [];
  async function save(fields: FormData): Promise<void> {
    const name = secret?.name ?? textOf(fields, 'name') ?? '';
    if (taken.includes(name)) throw new Error(`${name} exists already. Edit it to replace its value.`);
    const hosts =
      textOf(fields, 'hosts')
        ?.split(/[\s,]+/)
        .filter(Boolean) ?? [];
    const brokered =
      hosts.length > 0 ? { hosts, header: textOf(fields, 'header'), allowHttp: fields.has('allowHttp') } : null;
    if (!secret || textOf(fields, 'value'))
      await api('PUT', '/api/secrets/:name', { name, value: String(fields.get('value')), hosts, ...brokered });
    else if (JSON.stringify(brokered) !== JSON.stringify(secret.brokered))
      throw new Error('Enter the value again to change where it goes.');
    for (const [method, workspace] of differences(having(false), picked(fields, 'workspaces')))
      await api(method, '/api/workspaces/:workspace/secrets/:name', { workspace, name });
  }
  return (
    <DialogForm submit="Save" act={save} done="Secret saved">
      {!secret && (
        <TextInput
          name="name"
          label="Name"
          description="The variable that commands find it in."
          placeholder="GITHUB_TOKEN"
          required
          autoComplete="off"
          data-autofocus
        />
      )}
      <Textarea
        name="value"
        label="Value"
        description={secret ? 'Leave it empty to keep the stored value.' : 'It is never shown again.'}
        required={!secret}
        rows={3}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
      />
      <BrokeringFields brokered={secret?.brokered} />
      <NamePicker
        name="workspaces"
        legend="Give it to"
        choices={useWorkspaceNames()}
        chosen={[...having(true), ...having(false)]}
        fixed={having(true)}
      />
    </DialogForm>
  );
}

function SecretRow({ secret }: { secret: SecretView }): ReactNode {
  const { name, readable, workspaces, brokered, warning, updatedBy, updatedAt } = secret;
  const remove = (): void =>
    confirm(`Remove ${name}?`, 'New commands no longer get it. Its value cannot be brought back.', {
      submit: 'Remove',
      act: () => api('DELETE', '/api/secrets/:name', { name }),
      done: `Removed ${name}`,
    });
  return (
    <Row
      title={<Mono fw={600}>{name}</Mono>}
      badges={
        <>
          {brokered && <Badge>Brokered</Badge>}
          {!readable && <Badge color="red">Unreadable: set it again</Badge>}
        </>
      }
      detail={
        <>
          In {workspaces.map((each) => each.name).join(', ') || 'no workspace yet'} · set by {updatedBy}{' '}
          <Time at={updatedAt} />
          {brokered &&
            ` · ${brokered.header} header to ${brokered.hosts.join(', ')}${brokered.allowHttp ? ', also without TLS' : ''}`}
          {warning && (
            <Text span inherit display="block" c="red">
              {warning}
            </Text>
          )}
        </>
      }
    >
      <MoreMenu subject={name}>
        <Menu.Item
          leftSection={<IconPencil size={16} />}
          onClick={() => openDialog(`Edit ${name}`, <SecretForm secret={secret} />)}
        >
          Edit
        </Menu.Item>
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
          Remove
        </Menu.Item>
      </MoreMenu>
    </Row>
  );
}

export function SecretsPage(): ReactNode {
  const list = useApi('/api/secrets');
  const action = (
    <Button
      leftSection={<IconPlus size={16} />}
      onClick={() => openDialog('New secret', <SecretForm taken={list.data?.secrets.map(({ name }) => name)} />)}
    >
      New secret
    </Button>
  );
  return (
    <Page
      title="Secrets"
      about="Stored encrypted, and given to commands as variables. With a host, the value stays outside the workspace."
      actions={action}
    >
      <Loaded query={list}>
        {({ secrets }) =>
          secrets.length === 0 ? (
            <Empty icon={IconLock} title="No secrets">
              Store a token or key here, and you need not paste it into a conversation.
            </Empty>
          ) : (
            <Rows>
              {secrets.map((secret) => (
                <SecretRow key={secret.name} secret={secret} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Page>
  );
}
