import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { IconAlertTriangle, IconKey } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import type { ClientName, ConnectionGuide } from '../api/types.ts';
import { Loaded } from '../components/states.tsx';
import { Copyable, Prose } from '../components/text.tsx';

type NewToken = ConnectionGuide['token'];

function Token({ token, isPending, create }: { token: NewToken; isPending: boolean; create(): void }): ReactNode {
  if (token) {
    return (
      <Stack gap={6}>
        <Text>
          Your new token, named {token.name}. It is shown only now, and can be revoked under Tokens and grants.
        </Text>
        <Copyable label="the token" value={token.secret} />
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

interface Props {
  name: string;
  takesToken: boolean;
  onToken(token: NewToken): void;
}

export function ClientSteps({ name, takesToken, onToken }: Props): ReactNode {
  const guideFor = (newToken: boolean): Promise<ConnectionGuide> =>
    api('POST', '/api/connect', { client: name as ClientName, newToken });
  const blank = useQuery({ queryKey: ['guide', name], queryFn: () => guideFor(false), refetchOnWindowFocus: false });
  const filled = useAction(() => guideFor(true), { onSuccess: ({ token }) => onToken(token) });
  return (
    <Loaded query={{ ...blank, data: filled.data ?? blank.data }}>
      {({ steps, warnings, token }) => (
        <>
          {warnings.map((warning) => (
            <Alert key={warning} color="yellow" icon={<IconAlertTriangle />}>
              <Prose text={warning} />
            </Alert>
          ))}
          {takesToken && <Token token={token} isPending={filled.isPending} create={filled.mutate} />}
          {steps.map((step, index) => (
            <Step key={step} text={step} number={index + 1} />
          ))}
        </>
      )}
    </Loaded>
  );
}
