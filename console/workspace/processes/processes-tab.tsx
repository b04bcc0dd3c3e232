import { Badge, Box, Button, Group, Paper, Stack, Text } from '@mantine/core';
import { IconCpu, IconPlayerStop, IconTerminal2 } from '@tabler/icons-react';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { Link, Redirect } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { api, route } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { ProcessSummary } from '../../api/types.ts';
import { confirm } from '../../components/dialogs.tsx';
import { visible } from '../../components/format.ts';
import { Rows } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Mono } from '../../components/text.tsx';
import { Time } from '../../components/time.tsx';
import { useOutput, useProcesses } from './queries.ts';

const isAlive = ({ status, childrenRunning }: ProcessSummary): boolean => status === 'running' || childrenRunning;

function ProcessBadge({ process }: { process: ProcessSummary }): ReactNode {
  const { status, exitCode, timedOut } = process;
  if (isAlive(process)) return <Badge color="green">Running</Badge>;
  if (status === 'interrupted') return <Badge color="gray">Interrupted</Badge>;
  if (exitCode === null) return <Badge color="gray">{timedOut ? 'Timed out' : 'Stopped'}</Badge>;
  return <Badge color={exitCode === 0 ? 'gray' : 'red'}>Exit {exitCode}</Badge>;
}

/** Stays at the end as output comes, unless the reader has scrolled up. */
function Log({ text }: { text: string }): ReactNode {
  const frame = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  });
  return (
    <Box
      component="pre"
      ref={frame}
      role="log"
      aria-live="off"
      aria-label="Output"
      tabIndex={0}
      className="block mono"
      mih="8rem"
      mah="max(16rem, 100dvh - 22rem)"
      c={text ? undefined : 'dimmed'}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {visible(text) || 'No output.'}
    </Box>
  );
}

function Details({ workspace, process }: { workspace: string; process: ProcessSummary }): ReactNode {
  const { id, command, cwd, pid, ports, tty, status, startedAt } = process;
  const { canChange } = useSession();
  const output = useOutput(workspace, id);
  const stop = (): void =>
    confirm(
      'Stop this process?',
      <>
        <Mono>{command}</Mono> ends, with everything that it started.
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
        <Loaded query={output}>{(page) => <Log text={page.output} />}</Loaded>
      </Stack>
    </Paper>
  );
}

export function ProcessesTab({ workspace }: { workspace: string }): ReactNode {
  const list = useProcesses(workspace);
  const { chosen, linkTo } = useChoices();
  return (
    <Loaded query={list}>
      {({ processes, isStopped }) => {
        const ordered = processes.toReversed().sort((a, b) => Number(isAlive(b)) - Number(isAlive(a)));
        const [first] = ordered;
        if (!first) {
          return (
            <Empty icon={IconCpu} title={isStopped ? 'The workspace is stopped' : 'Nothing is running'}>
              Servers, watchers and long commands that an agent starts appear here, with their output.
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
