import { Badge, Button, Checkbox, NativeSelect, Paper, Text, TextInput } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconPlus, IconWorldCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Input, RefusedView, Reply } from '../api/types.ts';
import { DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { count } from '../components/format.ts';
import { Page, Row, Rows, Section } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';
import { useWorkspaceNames } from '../workspaces/queries.ts';

const REASONS = {
  not_listed: { color: 'gray', label: 'Not on the list' },
  private: { color: 'orange', label: 'Private address' },
  metadata: { color: 'red', label: 'Cloud metadata' },
};

type Added = Reply<'POST', '/api/network/rules'>;

/** A rule is not always enough, so nothing is promised beyond what the server has checked. */
function announce({ host, workspace, stillRefused }: Added): void {
  notifications.show(
    stillRefused
      ? { color: 'yellow', title: `${host} is still refused`, message: stillRefused, autoClose: 15_000 }
      : { color: 'teal', message: `${host} is allowed for ${workspace ?? 'every workspace'}` },
  );
}

function RefusedRow({
  refused: { workspace, host, reason, count: tries, lastAt, allow },
}: {
  refused: RefusedView;
}): ReactNode {
  const { isOwner } = useSession();
  const allowing = useAction((rule: Input<'POST', '/api/network/rules'>) => api('POST', '/api/network/rules', rule), {
    onSuccess: announce,
  });
  const dismiss = useAction(() => api('DELETE', '/api/network/refused', { workspace, host }));
  return (
    <Row
      title={<Mono fw={600}>{host}</Mono>}
      badges={<Badge color={REASONS[reason].color}>{REASONS[reason].label}</Badge>}
      detail={
        <>
          From {workspace} · {count(tries, 'try', 'tries')}, the last <Time at={lastAt} />
        </>
      }
    >
      {isOwner && allow && (
        <Button size="xs" loading={allowing.isPending} onClick={() => allowing.mutate(allow)}>
          Allow
        </Button>
      )}
      {isOwner && (
        <Button size="xs" variant="default" onClick={() => dismiss.mutate()}>
          Dismiss
        </Button>
      )}
    </Row>
  );
}

function RuleForm(): ReactNode {
  const add = (fields: FormData): Promise<Added> =>
    api('POST', '/api/network/rules', {
      host: textOf(fields, 'host') ?? '',
      workspace: textOf(fields, 'workspace'),
      private: fields.has('private'),
    });
  return (
    <DialogForm submit="Allow" act={add} onSuccess={announce}>
      <TextInput
        name="host"
        label="Host"
        placeholder="api.example.com or *.example.com"
        required
        autoCapitalize="none"
        data-autofocus
      />
      <NativeSelect
        name="workspace"
        label="For"
        data={[{ value: '', label: 'Every workspace' }, ...useWorkspaceNames()]}
      />
      <Checkbox name="private" label="Even at a private address" description="For a machine on your own network." />
    </DialogForm>
  );
}

function AllowedHosts(): ReactNode {
  const list = useApi('/api/network/rules');
  const remove = useAction((id: string) => api('DELETE', '/api/network/rules/:id', { id }), { done: 'Rule removed' });
  const add = (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => openDialog('Allow a host', <RuleForm />)}
    >
      Allow a host
    </Button>
  );
  return (
    <Section title="Allowed hosts" about="Besides those that the configuration names." actions={add}>
      <Loaded query={list}>
        {({ rules }) =>
          rules.length === 0 ? (
            <Paper p="md">
              <Text c="dimmed">No host has been allowed here.</Text>
            </Paper>
          ) : (
            <Rows>
              {rules.map((rule) => (
                <Row
                  key={rule.id}
                  title={<Mono fw={600}>{rule.host}</Mono>}
                  badges={rule.private && <Badge color="orange">Private address</Badge>}
                  detail={
                    <>
                      For {rule.workspace ?? 'every workspace'} · allowed by {rule.addedBy} <Time at={rule.addedAt} />
                    </>
                  }
                >
                  <Button size="xs" variant="default" onClick={() => remove.mutate(rule.id)}>
                    Remove
                  </Button>
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

export function NetworkPage(): ReactNode {
  const { isOwner } = useSession();
  const list = useApi('/api/network/refused', {}, { refetchInterval: 3000 });
  return (
    <Page title="Network" about="Where workspaces tried to go and could not.">
      <Section title="Refused hosts" about={isOwner ? undefined : 'An owner can allow one.'}>
        <Loaded query={list}>
          {({ refused }) =>
            refused.length === 0 ? (
              <Empty icon={IconWorldCheck} title="Nothing was refused">
                When a workspace is kept from a host, it appears here.
              </Empty>
            ) : (
              <Rows>
                {/* By name, so that a row does not move under the pointer each time that an agent tries again. */}
                {refused
                  .toSorted((a, b) => a.host.localeCompare(b.host) || a.workspace.localeCompare(b.workspace))
                  .map((each) => (
                    <RefusedRow key={`${each.workspace} ${each.host}`} refused={each} />
                  ))}
              </Rows>
            )
          }
        </Loaded>
      </Section>
      {isOwner && <AllowedHosts />}
    </Page>
  );
}
