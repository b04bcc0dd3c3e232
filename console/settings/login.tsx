import { Alert, Anchor, Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Reply } from '../api/types.ts';
import { Page, Row, Rows } from '../components/layout.tsx';
import { Problem } from '../components/states.tsx';
import { Time } from '../components/time.tsx';

type Waiting = Reply<'GET', '/api/session/logins'> & { code: string };

function Decision({ code, device, address, isYourAddress, askedAt }: Waiting): ReactNode {
  const { name, role } = useSession().member;
  const decide = useAction((allow: boolean) => api('POST', '/api/session/logins', { code, allow }), {
    inline: () => true,
  });
  if (decide.data?.allowed === false) return <Alert role="status">Refused. {device} got nothing.</Alert>;
  if (decide.data) {
    return (
      <Alert role="status" color="teal">
        Allowed. Go back to your terminal. You can revoke it under{' '}
        <Anchor component={Link} href="/settings/tokens" inherit underline="always">
          Tokens and grants
        </Anchor>
        .
      </Alert>
    );
  }
  return (
    <>
      <Rows>
        <Row
          title={device}
          detail={
            <>
              As it names itself · from {address} · asked <Time at={askedAt} />
            </>
          }
          warning={isYourAddress ? undefined : 'That is not the address of this browser.'}
        />
      </Rows>
      <Text>
        For 30 days it can do all that you can, as {name} in the {role} role. Allow it only if you ran the command
        yourself just now, and never for a code that a person or an agent sent you.
      </Text>
      <Problem error={decide.error} />
      <Group gap="xs">
        <Button disabled={decide.isPending} onClick={() => decide.mutate(true)}>
          Allow
        </Button>
        <Button variant="default" disabled={decide.isPending} onClick={() => decide.mutate(false)}>
          Refuse
        </Button>
      </Group>
    </>
  );
}

/** The code is typed and never taken from the address, so that a link alone cannot get a login allowed. */
export function LoginPage(): ReactNode {
  const [typed, setTyped] = useState('');
  const find = useAction(async (code: string) => ({ code, ...(await api('GET', '/api/session/logins', { code })) }), {
    inline: () => true,
  });
  return (
    <Page title="Log in a command line" about="Enter the code that berth login shows in your terminal.">
      <Stack maw="34rem">
        <form
          onSubmit={(event) => {
            event.preventDefault();
            find.mutate(typed);
          }}
        >
          <Group align="flex-end" gap="xs">
            <TextInput
              label="Code"
              placeholder="BCDF-GHJK"
              autoComplete="off"
              required
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
            <Button type="submit" variant={find.data ? 'default' : undefined} loading={find.isPending}>
              Continue
            </Button>
          </Group>
        </form>
        <Problem error={find.error} />
        {find.data && <Decision key={find.data.code} {...find.data} />}
      </Stack>
    </Page>
  );
}
