import { Avatar, Box, Group, Menu, Text, UnstyledButton, useMantineColorScheme } from '@mantine/core';
import {
  IconCheck,
  IconDeviceDesktop,
  IconLogout,
  IconMoon,
  IconSelector,
  IconSun,
  IconUser,
} from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';

const SCHEMES = [
  { scheme: 'auto', label: 'As the system', icon: IconDeviceDesktop },
  { scheme: 'light', label: 'Light', icon: IconSun },
  { scheme: 'dark', label: 'Dark', icon: IconMoon },
] as const;

export function AccountMenu({ onLeave }: { onLeave(): void }): ReactNode {
  const { member } = useSession();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const signOut = useAction(() => api('DELETE', '/api/session'), { onSuccess: () => location.assign('/sign-in') });
  return (
    <Menu position="top-start" width="target">
      <Menu.Target>
        <UnstyledButton className="row-button" p={8} bdrs="md" aria-label={`Account of ${member.name}`}>
          <Group gap="sm" wrap="nowrap">
            <Avatar name={member.name.slice(0, 1)} color="cyan" size={32} />
            <Box flex={1} miw={0}>
              <Text fw={550} truncate>
                {member.name}
              </Text>
              <Text size="xs" c="dimmed" tt="capitalize">
                {member.role}
              </Text>
            </Box>
            <IconSelector size={16} />
          </Group>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Colours</Menu.Label>
        {SCHEMES.map(({ scheme, label, icon: Picture }) => (
          <Menu.Item
            key={scheme}
            leftSection={<Picture size={16} />}
            rightSection={scheme === colorScheme && <IconCheck size={16} />}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component={Link} href="/account" onClick={onLeave} leftSection={<IconUser size={16} />}>
          Your account
        </Menu.Item>
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={() => signOut.mutate()}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
