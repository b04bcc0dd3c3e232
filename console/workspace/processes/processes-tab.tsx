import { Badge, Box, Button, Group, Paper, Stack, Text } from '@mantine/core';
import { IconCpu, IconPlayerStop, IconTerminal2 } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { api, route } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { ProcessSummary } from '../../api/types.ts';
import { confirm } from '../../components/dialogs.tsx';
import { count, visible } from '../../components/format.ts';
import { Rows } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Mono } from '../../components/text.tsx';
import { exactTime, Time } from '../../components/time.tsx';
import { endingOf } from './ending.ts';
import { Log } from './log.tsx';
import { useProcesses } from './queries.ts';

const isRunning = ({ status, childrenRunning }: ProcessSummary): boolean => status === 'running' || childrenRunning;
const isAlive = (process: ProcessSummary): boolean => isRunning(process) || process.kept !== undefined;

function ProcessBadge({ process }: { process: ProcessSummary }): ReactNode {
  const ending = endingOf(process);
  if (process.kept?.isFailing) {
    return (
      <Badge color="red" flex="none">
        Keeps crashing
      </Badge>
    );
  }
  if (process.kept && !isRunning(process)) {
    return (
      <Badge color="yellow" flex="none">
        Restarting
      </Badge>
    );
  }
  if (!ending || isRunning(process)) return <Badge color="green">Running</Badge>;
  const { verdict, words } = ending;
  return (
    <Badge color={verdict === 'failed' ? 'red' : 'gray'} flex="none">
      {words.charAt(0).toUpperCase() + words.slice(1)}
    </Badge>
  );
}

function Details({ workspace, process }: { workspace: string; process: ProcessSummary }): ReactNode {
  const { id, command, cwd, pid, ports, tty, status, startedAt, kept } = process;
  const { canChange } = useSession();

  const stop = (): void =>
    confirm(
      'Stop this process?',
      <>
        <Mono>{command}</Mono> ends, with everything that it started.
        {kept && ' It is no longer kept running. A configured service is back when the workspace next starts.'}
      </>,
      {
        submit: 'Stop',
        act: () => api('DELETE', '/api/workspaces/:workspace/processes/:id', { workspace, id }),
      },
    );
  return (
    <Paper p="md">
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start">
          <Box flex="1 1 14rem">
            <Mono fw={600} lineClamp={4}>
              {command}
            </Mono>
            <Text size="xs" c="dimmed" mt={2}>
              Started <Time at={startedAt} /> in {cwd === '.' ? 'the top folder' : visible(cwd)} · pid {pid}
              {ports.length > 0 && ` · listens on ${ports.join(', ')}`}
            </Text>
            {kept && (
              <Text size="xs" c="dimmed">
                A service: it comes back after a crash, a stop or a reboot.
                {kept.restarts > 0 && ` Restarted ${count(kept.restarts, 'time')}.`}
                {kept.startsAt && !isRunning(process) && ` Next start at ${exactTime(kept.startsAt)}.`}
              </Text>
            )}
          </Box>
          {canChange && isAlive(process) && (
            <Group gap="xs">
              {tty && status === 'running' && (
                <Button
                  component={Link}
                  href={route`/workspaces/${workspace}/terminal?id=${id}`}
                  size="xs"
                  leftSection={<IconTerminal2 size={14} />}
                >
                  Join its terminal
                </Button>
              )}
              <Button size="xs" variant="default" leftSection={<IconPlayerStop size={14} />} onClick={stop}>
                Stop
              </Button>
            </Group>
          )}
        </Group>
        <Log workspace={workspace} id={id} />
      </Stack>
    </Paper>
  );
}

export function ProcessesTab({ workspace }: { workspace: string }): ReactNode {
  const list = useProcesses(workspace);
  const { chosen, linkTo } = useChoices();
  return (
    <Loaded query={list}>
      {({ processes, isStopped, services }) => {
        const ordered = processes.toReversed().sort((a, b) => Number(isAlive(b)) - Number(isAlive(a)));
        const [first] = ordered;
        if (!first) {
          return (
            <Empty icon={IconCpu} title={isStopped ? 'The workspace is stopped' : 'Nothing is running'}>
              {isStopped && services.length > 0
                ? `These services start with it: ${services.map(({ name }) => visible(name)).join(', ')}.`
                : 'Servers, watchers and long commands that an agent starts appear here, with their output.'}
            </Empty>
          );
        }
        const current = ordered.find(({ id }) => id === chosen.get('id'));
        if (!current) return <Redirect replace to={linkTo({ id: first.id })} />;
        return (
          <div className="split">
            <Rows className="choices">
              {ordered.map((process) => (
                <li key={process.id}>
                  <Link
                    replace
                    href={linkTo({ id: process.id })}
                    className="row-button"
                    aria-current={process === current}
                  >
                    <Group justify="space-between" wrap="nowrap" gap="xs">
                      <Mono truncate>{process.name ?? process.command}</Mono>
                      <ProcessBadge process={process} />
                    </Group>
                    <Text size="xs" c="dimmed">
                      <Time at={process.startedAt} />
                      {process.kept && ' · service'}
                      {process.tty && ' · terminal'}
                      {process.ports.length > 0 && ` · port ${process.ports.join(', ')}`}
                    </Text>
                  </Link>
                </li>
              ))}
            </Rows>
            <Details key={current.id} workspace={workspace} process={current} />
          </div>
        );
      }}
    </Loaded>
  );
}
