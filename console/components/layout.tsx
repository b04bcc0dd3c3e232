import { ActionIcon, Alert, Box, Group, Menu, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { IconDots } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Prose } from './text.tsx';

interface HeadedProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

function Heading({ title, about, actions, order }: Omit<HeadedProps, 'children'> & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align="flex-end" gap="sm">
      <Box flex="1 1 16rem">
        <Title order={order}>{title}</Title>
        {about && (
          <Text c="dimmed" mt={2} maw={680}>
            {about}
          </Text>
        )}
      </Box>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, ...heading }: HeadedProps): ReactNode {
  useDocumentTitle(`${heading.title} · Berth`);
  return (
    <Stack gap="lg">
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Section({ children, ...heading }: HeadedProps): ReactNode {
  return (
    <Stack component="section" gap="sm" mt="xs" aria-label={heading.title}>
      <Heading order={2} {...heading} />
      {children}
    </Stack>
  );
}

export function Rows({ children, className = '' }: { children: ReactNode; className?: string }): ReactNode {
  return (
    <Paper component="ul" className={`rows ${className}`}>
      {children}
    </Paper>
  );
}

interface RowProps {
  title: ReactNode;
  badges?: ReactNode;
  detail?: ReactNode;
  /** One of the server's sentences. */
  warning?: string;
  /** Its controls, which go below it where the screen is narrow. */
  children?: ReactNode;
}

export function Row({ title, badges, detail, warning, children }: RowProps): ReactNode {
  return (
    <Group component="li" px="md" py="sm" gap="xs" justify="space-between">
      <Box flex="1 1 10rem" miw={0}>
        <Group gap={8}>
          <Text component="bdi" fw={550}>
            {title}
          </Text>
          {badges}
        </Group>
        {detail && (
          <Text size="xs" c="dimmed" mt={2}>
            {detail}
          </Text>
        )}
        {warning && (
          <Alert color="yellow" mt={6} p="xs">
            <Prose text={warning} size="xs" />
          </Alert>
        )}
      </Box>
      <Group gap="xs">{children}</Group>
    </Group>
  );
}

export function MoreMenu({ subject, children }: { subject: string; children: ReactNode }): ReactNode {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon variant="default" size={36} aria-label={`More for ${subject}`}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown miw={180}>{children}</Menu.Dropdown>
    </Menu>
  );
}
