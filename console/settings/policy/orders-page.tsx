import { Autocomplete, Badge, Button, Paper, Stack, Text } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import type { PolicyView } from '../../api/types.ts';
import { DialogForm, openDialog, textOf } from '../../components/dialogs.tsx';
import { Row, Rows, Section } from '../../components/layout.tsx';
import { Problem } from '../../components/states.tsx';
import { Block } from '../../components/text.tsx';
import { OrdersEditor, saveLabel, useDraft } from './orders-editor.tsx';
import { type Place, PlacePage, usePolicy } from './place.tsx';

function sourceOf({ of, from }: PolicyView['inheritedOrders'][number], workspace?: string): string {
  if (!workspace || of === 'workspace') return 'In the configuration';
  return from === 'configured' ? 'In the server’s configuration' : 'From the server';
}

function ForEveryAgent({ workspace, policy, isLocked, change }: Place): ReactNode {
  const stored = policy.edited.orders ?? '';
  const inherited = policy.inheritedOrders.filter(({ client }) => client === null);
  const draft = useDraft(stored);
  const save = useAction(
    async (text: string) => {
      await change({ changes: { orders: text.trim() || null }, expected: { orders: stored } });
      draft.saved(text);
    },
    { done: 'Orders saved', inline: () => true },
  );
  return (
    <Section title="For every agent">
      <Paper p="md">
        <Stack gap="sm">
          {inherited.map((orders) => (
            <div key={sourceOf(orders, workspace)}>
              <Text size="xs" c="dimmed" mb={2}>
                {sourceOf(orders, workspace)}
              </Text>
              <Block>{orders.text}</Block>
            </div>
          ))}
          {inherited.length > 0 && <Text c="dimmed">What is written here is added to that.</Text>}
          <OrdersEditor
            draft={draft}
            aria-label="Orders for every agent"
            placeholder={isLocked ? 'None.' : 'Run the tests before you report. Never push to main.'}
            readOnly={isLocked}
          />
          <Problem error={save.error} />
          {!isLocked && (
            <Button
              ml="auto"
              disabled={draft.text.trim() === stored}
              loading={save.isPending}
              onClick={() => save.mutate(draft.text)}
            >
              {saveLabel(draft)}
            </Button>
          )}
        </Stack>
      </Paper>
    </Section>
  );
}

function ClientOrdersForm({
  place: { workspace, policy, change },
  client,
}: {
  place: Place;
  client?: string;
}): ReactNode {
  // A dialog keeps what it was opened with, so it reads the policy itself to see other people's changes.
  const { edited } = usePolicy(workspace).data ?? policy;
  const stored = (client && edited.client_orders[client]) ?? '';
  const draft = useDraft(stored);
  const tokens = useApi('/api/tokens').data?.tokens ?? [];
  const names = new Set(tokens.filter(({ kind }) => kind === 'agent' || kind === 'grant').map(({ name }) => name));
  function save(fields: FormData): Promise<unknown> {
    const name = client ?? textOf(fields, 'client') ?? '';
    return change({
      set: { client_orders: { [name]: draft.text.trim() || null } },
      expected: { client_orders: { [name]: stored } },
    });
  }
  return (
    <DialogForm submit={saveLabel(draft)} act={save} done="Orders saved">
      {!client && <Autocomplete name="client" label="Name of its token or grant" data={[...names]} required />}
      <OrdersEditor draft={draft} label="Orders" required />
    </DialogForm>
  );
}

function ForOneAgent(place: Place): ReactNode {
  const { workspace, policy, isLocked, change } = place;
  const own = Object.entries(policy.edited.client_orders);
  const inherited = policy.inheritedOrders.filter(({ client }) => client !== null);
  const remove = useAction((client: string) =>
    change({
      set: { client_orders: { [client]: null } },
      expected: { client_orders: { [client]: policy.edited.client_orders[client] ?? '' } },
    }),
  );
  const edit = (client?: string): void =>
    openDialog(`Orders for ${client ?? 'one agent'}`, <ClientOrdersForm place={place} client={client} />, 'lg');
  const add = !isLocked && (
    <Button size="xs" variant="default" leftSection={<IconPlus size={14} />} onClick={() => edit()}>
      Add orders
    </Button>
  );
  return (
    <Section title="For one agent" about="Added to the orders above, by the name of its token or grant." actions={add}>
      {own.length + inherited.length === 0 ? (
        <Paper p="md">
          <Text c="dimmed">No agent has orders of its own.</Text>
        </Paper>
      ) : (
        <Rows>
          {inherited.map((orders) => (
            <Row key={`${sourceOf(orders, workspace)} ${orders.client}`} title={orders.client} detail={orders.text}>
              <Badge color="gray">{sourceOf(orders, workspace)}</Badge>
            </Row>
          ))}
          {own.map(([client, orders]) => (
            <Row key={client} title={client} detail={orders}>
              {!isLocked && (
                <>
                  <Button size="xs" variant="default" onClick={() => edit(client)}>
                    Edit
                  </Button>
                  <Button size="xs" variant="default" onClick={() => remove.mutate(client)}>
                    Remove
                  </Button>
                </>
              )}
            </Row>
          ))}
        </Rows>
      )}
    </Section>
  );
}

function Orders(place: Place): ReactNode {
  return (
    <>
      <ForEveryAgent {...place} />
      <ForOneAgent {...place} />
    </>
  );
}

export function OrdersPage(): ReactNode {
  return (
    <PlacePage
      title="Standing orders"
      about="What agents are told when they connect. Orders are advice; the policy is enforced."
      content={Orders}
    />
  );
}
