import { Alert, AppShell, Badge, Box, Burger, Button, Group, Loader, NavLink, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { useSession } from '../api/session.ts';
import { usePendingApprovals } from '../approvals/pending.ts';
import { AccountMenu } from './account-menu.tsx';
import { CrashGuard } from './crash-guard.tsx';
import logo from './logo.svg';
import { mayOpen, PLACES, type Place } from './places.ts';
import { useSingleClicks } from './single-clicks.ts';

function Brand(): ReactNode {
  return (
    <Group gap={10}>
      <img src={logo} alt="" width={28} height={28} />
      <Text fw={700} size="lg">
        Berth
      </Text>
    </Group>
  );
}

export function Frame({ children }: { children: ReactNode }): ReactNode {
  const { member } = useSession();
  const [location] = useLocation();
  const [isMenuOpen, menu] = useDisclosure();
  const main = useRef<HTMLElement>(null);
  const pending = usePendingApprovals();
  useSingleClicks();
  const waiting = pending.data?.approvals.length ?? 0;
  const page = location.split('/').slice(0, 3).join('/');
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new page starts at its top.
  useEffect(() => void scrollTo(0, 0), [page]);

  const places = PLACES.filter((place) => mayOpen(member, place));
  const isSetting = ({ path }: Place): boolean => path.startsWith('/settings');
  const link = ({ path, label, icon: Picture }: Place): ReactNode => (
    <NavLink
      key={path}
      component={Link}
      href={path}
      label={label}
      aria-current={location.startsWith(path) ? 'page' : undefined}
      leftSection={<Picture size={18} stroke={1.7} />}
      rightSection={
        path === '/approvals' &&
        waiting > 0 && (
          <Badge color="yellow" aria-label={`${waiting} waiting`}>
            {waiting}
          </Badge>
        )
      }
      onClick={menu.close}
      fw={500}
      py={7}
      bdrs="md"
    />
  );

  return (
    <AppShell
      header={{ height: { base: 56, sm: 0 } }}
      navbar={{ width: 232, breakpoint: 'sm', collapsed: { mobile: !isMenuOpen } }}
      padding={{ base: 'sm', sm: 'xl' }}
    >
      <Button className="skip-link" onClick={() => main.current?.focus()}>
        Skip to the content
      </Button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="sm" gap="sm">
          <Burger opened={isMenuOpen} onClick={menu.toggle} size="sm" aria-label="Menu" aria-expanded={isMenuOpen} />
          <Brand />
          {waiting > 0 && (
            <Button
              component={Link}
              href="/approvals"
              onClick={menu.close}
              ml="auto"
              size="xs"
              color="yellow"
              variant="light"
            >
              {waiting} waiting
            </Button>
          )}
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" aria-label="Main" className="navigation" data-open={isMenuOpen}>
        <Box visibleFrom="sm" px={8} pt={8} pb="lg">
          <Brand />
        </Box>
        <AppShell.Section grow p={2} style={{ overflowY: 'auto' }}>
          {places.filter((place) => !isSetting(place)).map(link)}
          <Text size="xs" fw={600} c="dimmed" px="sm" mt="lg" mb={4}>
            Settings
          </Text>
          {places.filter(isSetting).map(link)}
        </AppShell.Section>
        <AccountMenu onLeave={menu.close} />
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Box maw={1200} mx="auto">
          {pending.error && (
            <Alert color="yellow" mb="md" icon={<Loader size={16} color="yellow" />}>
              Berth does not answer, so this page may be out of date. Trying again…
            </Alert>
          )}
          <CrashGuard key={page}>{children}</CrashGuard>
        </Box>
      </AppShell.Main>
    </AppShell>
  );
}
