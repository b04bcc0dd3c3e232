import { Accordion, Chip, Group, Paper, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { Page, Section } from '../components/layout.tsx';
import { Loaded } from '../components/states.tsx';
import { Copyable } from '../components/text.tsx';
import { ClientSteps } from './client-steps.tsx';
import { FirstCallSign } from './first-call-sign.tsx';

const OTHER = { name: 'other', title: 'Another client', takesToken: true };

export function ConnectPage(): ReactNode {
  const { mcpUrl } = useSession();
  const known = useApi('/api/clients');
  const [chosen, choose] = useState<{ name: string; tokenId?: string }>();
  const clients = [...(known.data?.clients ?? []), OTHER];
  const client = clients.find(({ name }) => name === chosen?.name);
  return (
    <Page
      title="Connect an agent"
      about="Give any MCP client a Linux workspace. It takes an address, and a token or a sign-in."
    >
      <Stack maw={880} gap="sm">
        <Section title="1. Copy the MCP URL">
          <Paper p="md">
            <Copyable label="the MCP URL" value={mcpUrl} />
          </Paper>
        </Section>
        <Section title="2. Add it to your client">
          <Loaded query={known}>
            {({ instructions }) => (
              <Paper p="md">
                <Stack>
                  <Chip.Group value={chosen?.name ?? null} onChange={(name) => choose({ name: name as string })}>
                    <Group gap="xs" role="radiogroup" aria-label="Client">
                      {clients.map(({ name, title }) => (
                        <Chip key={name} name="client" value={name} radius="md" variant="outline">
                          {title}
                        </Chip>
                      ))}
                    </Group>
                  </Chip.Group>
                  {!chosen && <Text c="dimmed">Choose your client to see its steps.</Text>}
                  {client && (
                    <ClientSteps
                      key={client.name}
                      {...client}
                      onToken={(token) =>
                        choose((now) => (now?.name === client.name ? { ...now, tokenId: token?.id } : now))
                      }
                    />
                  )}
                  {chosen && (
                    <Accordion variant="contained">
                      <Accordion.Item value="instructions" bg="transparent">
                        <Accordion.Control>
                          <Text>Optional: instructions to paste into the agent</Text>
                        </Accordion.Control>
                        <Accordion.Panel>
                          <Copyable label="the instructions" value={instructions} />
                        </Accordion.Panel>
                      </Accordion.Item>
                    </Accordion>
                  )}
                </Stack>
              </Paper>
            )}
          </Loaded>
        </Section>
        <Section title="3. Ask it for something">
          <FirstCallSign client={client} tokenId={chosen?.tokenId} />
        </Section>
      </Stack>
    </Page>
  );
}
