import { Alert, Box, Button, Group, Kbd, Stack, Text } from '@mantine/core';
import { IconPlus, IconTerminal2 } from '@tabler/icons-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { useAction } from '../../api/queries.ts';
import { api, route } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import { Empty, Loaded } from '../../components/states.tsx';
import { Mono } from '../../components/text.tsx';
import { useProcesses } from '../processes/queries.ts';
import { BACKGROUND, FONT_SIZE, Seat, type SeatState } from './seat.ts';

const SHELL_COMMAND = 'exec bash -i';
/** A phone's keyboard has none of these. */
const EXTRA_KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl+C': '\x03', 'Ctrl+D': '\x04', Up: '\x1b[A', Down: '\x1b[B' };

function Screen({ path }: { path: string }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const hint = useRef<HTMLParagraphElement>(null);
  const seat = useRef<Seat>(undefined);
  const [state, onState] = useState<SeatState>({ is: 'joining' });
  useEffect(() => {
    let isWanted = true;
    // The size of a cell is measured once, so the font has to be there first.
    void Promise.allSettled([document.fonts.load(`${FONT_SIZE}px "JetBrains Mono"`)]).then(() => {
      if (isWanted && frame.current)
        seat.current = new Seat(frame.current, path, { onState, onLeave: () => hint.current?.focus() });
    });
    return () => {
      isWanted = false;
      seat.current?.dispose();
    };
  }, [path]);
  return (
    <>
      {state.is === 'ended' && (
        <Alert color="gray" variant="default" role="status" py="xs">
          The process ended{state.exitCode !== null && ` with exit code ${state.exitCode}`}.
        </Alert>
      )}
      {state.is === 'lost' && (
        <Alert color="yellow" py="xs">
          <Group justify="space-between">
            Not connected. The process may have ended, or the connection broke.
            <Button size="xs" variant="default" onClick={() => seat.current?.join()}>
              Join again
            </Button>
          </Group>
        </Alert>
      )}
      <Group gap={6} hiddenFrom="md">
        {Object.entries(EXTRA_KEYS).map(([label, keys]) => (
          <Button key={label} size="xs" px={10} variant="default" onClick={() => seat.current?.type(keys)}>
            {label}
          </Button>
        ))}
      </Group>
      <Box bg={BACKGROUND} p="sm" bdrs="md" className="terminal-frame" aria-busy={state.is === 'joining'}>
        <Box ref={frame} h={{ base: 'max(14rem, 100dvh - 25rem)', md: 'max(16rem, 100dvh - 22rem)' }} />
      </Box>
      <Text size="xs" c="dimmed" ref={hint} tabIndex={-1}>
        Your keys are not recorded, but agents can read what the screen shows. <Kbd size="xs">Shift</Kbd> +{' '}
        <Kbd size="xs">Esc</Kbd> leaves the terminal.
      </Text>
    </>
  );
}

export function TerminalTab({ workspace }: { workspace: string }): ReactNode {
  const { canChange } = useSession();
  const { chosen, linkTo, choose } = useChoices();
  const list = useProcesses(workspace);

  const start = useAction(() => api('POST', '/api/workspaces/:workspace/terminals', { workspace }), {
    onSuccess: ({ id }) => choose({ id }),
  });
  const current = chosen.get('id');
  if (!canChange) {
    return (
      <Empty icon={IconTerminal2} title="A viewer cannot type here">
        What terminals print is under Processes. An owner can give you the member role.
      </Empty>
    );
  }
  const newShell = (
    <Button
      size="xs"
      variant={current ? 'default' : 'filled'}
      leftSection={<IconPlus size={14} />}
      loading={start.isPending}
      onClick={() => start.mutate()}
    >
      New shell
    </Button>
  );
  return (
    <Loaded query={list}>
      {({ processes }) => {
        const open = processes.filter(({ tty, status }) => tty && status === 'running');
        const hasBar = current !== null || open.length > 0;
        return (
          <Stack gap="sm">
            {hasBar && (
              <Group gap="xs">
                {open.map(({ id, name, command }) => (
                  <Button
                    key={id}
                    component={Link}
                    href={linkTo({ id })}
                    size="xs"
                    maw="14rem"
                    variant={id === current ? 'light' : 'default'}
                    aria-current={id === current}
                    leftSection={<IconTerminal2 size={14} />}
                  >
                    <Mono fz="xs" truncate>
                      {name ?? (command === SHELL_COMMAND ? `Shell ${id}` : command)}
                    </Mono>
                  </Button>
                ))}
                {newShell}
              </Group>
            )}
            {current ? (
              <Screen key={current} path={route`/api/workspaces/${workspace}/terminals/${current}`} />
            ) : (
              <Empty
                icon={IconTerminal2}
                title={hasBar ? 'Choose a terminal to join' : 'No terminal is open'}
                action={!hasBar && newShell}
              >
                Open a shell of your own in the workspace, or join one that an agent started, say to type a password for
                it.
              </Empty>
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}
