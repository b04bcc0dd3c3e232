import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { IconAlertTriangle, IconKey } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import type { ClientName, ConnectionGuide } from '../api/types.ts';
import { Loaded } from '../components/states.tsx';
import { Copyable, Prose } from '../components/text.tsx';

function Token({ secret, isPending, create }: { secret?: string; isPending: boolean; create(): void }): ReactNode {
  if (secret) {
    return (
      <Stack gap={6}>
        <Text>Your new token. It is shown only now, and can be revoked under Tokens and grants.</Text>
        <Copyable label="the token" value={secret} />
      </Stack>
    );
  }
  return (
    <Group gap="sm">
      <Button leftSection={<IconKey size={16} />} loading={isPending} onClick={() => create()}>
        Create a token
      </Button>
      <Text c="dimmed">Or use one that you have, such as the one printed at the first start.</Text>
    </Group>
  );
}

/** A step's first line is a sentence, and the rest is to be pasted. */
function Step({ text, number }: { text: string; number: number }): ReactNode {
  const [sentence = '', ...pasted] = text.split('\n');
  return (
    <Stack gap={6}>
      <Prose text={sentence} />
      {pasted.length > 0 && <Copyable label={`step ${number}`} value={pasted.join('\n')} />}
    </Stack>
  );
}

export function ClientSteps({ name, takesToken }: { name: string; takesToken: boolean }): ReactNode {
  const guideFor = (newToken: boolean): Promise<ConnectionGuide> =>
    api('POST', '/api/connect', { client: name as ClientName, newToken });
  const blank = useQuery({ queryKey: ['guide', name], queryFn: () => guideFor(false), refetchOnWindowFocus: false });
  const filled = useAction(() => guideFor(true));
  return (
    <Loaded query={{ ...blank, data: filled.data ?? blank.data }}>
      {({ steps, warnings, token }) => (
        <>
          {warnings.map((warning) => (
            <Alert key={warning} color="yellow" icon={<IconAlertTriangle />}>
              <Prose text={warning} />
            </Alert>
          ))}
          {takesToken && <Token secret={token?.secret} isPending={filled.isPending} create={filled.mutate} />}
          {steps.map((step, index) => (
            <Step key={step} text={step} number={index + 1} />
          ))}
        </>
      )}
    </Loaded>
  );
}

export function OtherClientSteps(): ReactNode {
  const token = useAction(() => api('POST', '/api/tokens', { name: 'agent', expiresInDays: null }));
  return (
    <>
      <Prose text="Add a Streamable HTTP server with the URL above. A client that supports OAuth sends you here to approve it. Any other needs the header `Authorization: Bearer <token>`." />
      <Token secret={token.data?.secret} isPending={token.isPending} create={token.mutate} />
    </>
  );
}
