import { Center, Container, Loader } from '@mantine/core';
import type { ReactNode } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { useApi } from '../api/queries.ts';
import { SessionContext, useSessionQuery } from '../api/session.ts';
import { Loaded, Problem } from '../components/states.tsx';
import { AccountPage } from '../settings/account.tsx';
import { LoginPage } from '../settings/login.tsx';
import { WorkspacePage } from '../workspace/workspace-page.tsx';
import { Frame } from './frame.tsx';
import { Nowhere } from './nowhere.tsx';
import { mayOpen, PLACES } from './places.ts';

/** Until an agent has got through, the first thing to do is to connect one. */
function Home(): ReactNode {
  const agents = useApi('/api/agents', {}, { gcTime: 0 });
  return (
    <Loaded query={agents}>
      {({ firstCallAt }) => <Redirect replace to={firstCallAt ? '/workspaces' : '/connect'} />}
    </Loaded>
  );
}

export function App(): ReactNode {
  const { data: session, error, refetch } = useSessionQuery();
  if (!session) {
    return (
      <Container size="xs" pt="20vh">
        <Problem error={error} retry={refetch} />
        <Center>{!error && <Loader role="status" aria-label="Loading" />}</Center>
      </Container>
    );
  }
  return (
    <SessionContext value={session}>
      <Frame>
        <Switch>
          <Route path="/" component={Home} />
          <Route path="/account" component={AccountPage} />
          <Route path="/login" component={LoginPage} />
          <Route path="/workspaces/:name/:tab?">
            {({ name, tab = 'activity' }) => <WorkspacePage key={name} name={name} tab={tab} />}
          </Route>
          {PLACES.map((place) => (
            <Route key={place.path} path={place.path}>
              {mayOpen(session.member, place) ? <place.page /> : <Nowhere title="This page is for owners" />}
            </Route>
          ))}
          <Route>
            <Nowhere title="There is no such page" />
          </Route>
        </Switch>
      </Frame>
    </SessionContext>
  );
}
