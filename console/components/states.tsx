import { Alert, Button, Paper, Skeleton, Stack, Text, ThemeIcon } from '@mantine/core';
import { type Icon, IconAlertTriangle } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/request.ts';
import { Prose } from './text.tsx';

export function Loading(): ReactNode {
  return (
    <Paper p="md" role="status" aria-label="Loading">
      <Stack gap="md">
        {['40%', '85%', '65%'].map((width) => (
          <Skeleton key={width} height={14} width={width} />
        ))}
      </Stack>
    </Paper>
  );
}

export function Problem({ error, retry }: { error: Error | null; retry?: () => unknown }): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertTriangle />}>
      <Stack gap="xs" align="flex-start">
        <Prose text={error.message} />
        {retry && (
          <Button size="xs" variant="default" onClick={() => retry()}>
            Try again
          </Button>
        )}
      </Stack>
    </Alert>
  );
}

interface EmptyProps {
  icon: Icon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Picture, title, children, action }: EmptyProps): ReactNode {
  return (
    <Paper px="md" py={40}>
      <Stack align="center" gap={6} ta="center">
        <ThemeIcon size={44} radius="xl" variant="light" color="gray" mb={6}>
          <Picture size={22} stroke={1.6} />
        </ThemeIcon>
        <Text fw={600}>{title}</Text>
        <Text c="dimmed" textWrap="balance" maw={440} mb={action ? 8 : 0}>
          {children}
        </Text>
        {action}
      </Stack>
    </Paper>
  );
}

export interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch(): unknown };
  children(data: Data): ReactNode;
}

/** What was read stays on the screen while the server is away, which the shell says. A refusal replaces it. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  const isAway = error instanceof ApiError && error.code === 'E_UNREACHABLE';
  if (error && (data === undefined || !isAway)) return <Problem error={error} retry={refetch} />;
  return data === undefined ? <Loading /> : children(data);
}
