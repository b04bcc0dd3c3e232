import { Autocomplete, Badge, Button, Paper, Stack, Text, Textarea } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import { DialogForm, openDialog, textOf } from '../../components/dialogs.tsx';
import { Row, Rows, Section } from '../../components/layout.tsx';
import { Block } from '../../components/text.tsx';
import { type Place, PlacePage } from './place.tsx';

const LONGEST = 8000;

function ForEveryAgent({ policy: { configured, edited }, isLocked, change }: Place): ReactNode {
  const [draft, setDraft] = useState<string>();
  const text = draft ?? edited.orders ?? '';
  const save = useAction(() => change({ orders: text.trim() || null }), { done: 'Orders saved' });
  return (
    <Section title="For every agent">
      <Paper p="md">
        <Stack gap="sm">
          {configured.orders && (
            <>
              <Text c="dimmed">The configuration file says this, and what you write here is added.</Text>
              <Block>{configured.orders}</Block>
            </>
          )}
          <Textarea
            aria-label="Orders for every agent"
            placeholder={isLocked ? 'None.' : 'Run the tests before you report. Never push to main.'}
            rows={7}
            resize="vertical"
            maxLength={LONGEST}
            readOnly={isLocked}
            value={text}
            onChange={({ target }) => setDraft(target.value)}
          />
          {!isLocked && (
            <Button
              ml="auto"
              disabled={text.trim() === (edited.orders ?? '')}
              loading={save.isPending}
              onClick={() => save.mutate()}
            >
              Save
            </Button>
          )}
        </Stack>
      </Paper>
    </Section>
  );
}

function ClientOrdersForm({ place: { policy, change }, client }: { place: Place; client?: string }): ReactNode {
  const known = policy.edited.client_orders;
  const tokens = useApi('/api/tokens').data?.tokens ?? [];
  const names = new Set(tokens.filter(({ kind }) => kind !== 'admin').map(({ name }) => name));
  const save = (fields: FormData): Promise<unknown> =>
    change({
      client_orders: {
        ...known,
        [client ?? textOf(fields, 'client')?.toLowerCase() ?? '']: textOf(fields, 'orders') ?? '',
      },
    });
  return (
    <DialogForm submit="Save" act={save} done="Orders saved">
      {!client && <Autocomplete name="client" label="Name of its token or grant" data={[...names]} required />}
      <Textarea
        name="orders"
        label="Orders"
        rows={6}
        maxLength={LONGEST}
        defaultValue={client && known[client]}
        required
      />
    </DialogForm>
  );
}

function ForOneAgent(place: Place): ReactNode {
  const { policy, isLocked, change } = place;
  const own = Object.entries(policy.edited.client_orders);
  const configured = Object.entries(policy.configured.client_orders);
  const remove = useAction((client: string) =>
    change({ client_orders: Object.fromEntries(own.filter(([name]) => name !== client)) }),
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
      {own.length + configured.length === 0 ? (
        <Paper p="md">
          <Text c="dimmed">No agent has orders of its own.</Text>
        </Paper>
      ) : (
        <Rows>
          {configured.map(([client, orders]) => (
            <Row key={client} title={client} detail={orders}>
              <Badge color="gray">In the configuration</Badge>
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
