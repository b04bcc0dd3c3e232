import { Box, Loader, Paper, SimpleGrid, Stack, Text, UnstyledButton } from '@mantine/core';
import {
  IconBan,
  IconCircleCheck,
  IconCircleX,
  IconHandStop,
  IconPlayerPause,
  IconProgress,
} from '@tabler/icons-react';
import { memo, type ReactNode, useState } from 'react';
import type { Activity } from '../../api/types.ts';
import { CodeView } from '../../components/code-view.tsx';
import { duration } from '../../components/format.ts';
import { diffLines } from '../../components/lines.ts';
import { Block, Fields, Mono } from '../../components/text.tsx';
import { clockTime, exactTime } from '../../components/time.tsx';

import { type Outcome, outcomeOf } from './outcome.ts';

const STATUSES = {
  done: { label: 'Done', icon: IconCircleCheck, color: 'green' },
  failed: { label: 'Failed', icon: IconCircleX, color: 'red' },
  pending_approval: { label: 'Waits for approval', icon: IconHandStop, color: 'yellow' },
  paused: { label: 'Held by the pause', icon: IconPlayerPause, color: 'orange' },
  refused: { label: 'Refused', icon: IconBan, color: 'red' },
  ongoing: { label: 'Still running', icon: IconProgress, color: 'blue' },
  stopped: { label: 'Stopped', icon: IconBan, color: 'gray' },
  cancelled: { label: 'Cancelled', icon: IconBan, color: 'gray' },
  interrupted: { label: 'Interrupted', icon: IconBan, color: 'gray' },
};
const DIFF_TOOLS = ['edit_text_file', 'show_changes'];

function StatusIcon({ verdict }: Outcome): ReactNode {
  if (verdict === 'running') return <Loader size={16} role="img" aria-label="Running" />;
  const { label, icon: Picture, color } = STATUSES[verdict];
  return <Picture size={18} role="img" aria-label={label} color={`var(--mantine-color-${color}-text)`} />;
}

function Result({ tool, status, result, progress }: Activity): ReactNode {
  if (result === undefined) return <Text c="dimmed">{progress ?? 'No result yet.'}</Text>;
  if (status !== 'done' || !DIFF_TOOLS.includes(tool)) return <Block>{result}</Block>;
  return (
    <Paper style={{ overflow: 'hidden' }}>
      <CodeView label="Diff" lines={diffLines(result)} maxHeight="24rem" />
    </Paper>
  );
}

function Details({ call }: { call: Activity }): ReactNode {
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} px="md" pb="md" pt={4}>
      <Stack gap="xs">
        <Fields values={call.input} />
        <Text size="xs" c="dimmed">
          From {call.member}’s agent <bdi>{call.client}</bdi>, {exactTime(call.startedAt)}
        </Text>
      </Stack>
      <div>
        <Text size="xs" c="dimmed" mb={2}>
          result
        </Text>
        <Result {...call} />
      </div>
    </SimpleGrid>
  );
}

export const CallRow = memo(({ call }: { call: Activity }): ReactNode => {
  const [isOpen, setOpen] = useState(false);
  const { tool, summary, client, durationMs, startedAt } = call;
  const { verdict, words } = outcomeOf(call);
  return (
    <li>
      <UnstyledButton className="row-button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <span className="call">
          <StatusIcon verdict={verdict} />
          <Mono fw={600} truncate>
            {tool}
          </Mono>
          <Box component="span" className="gist" display="flex">
            <Mono c="dimmed" truncate>
              {summary}
            </Mono>
            {words && (
              <Mono
                c={verdict === 'failed' ? 'var(--mantine-color-red-text)' : 'dimmed'}
                flex="none"
                style={{ whiteSpace: 'pre' }}
              >{` · ${words}`}</Mono>
            )}
          </Box>
          <Text component="bdi" size="xs" c="dimmed" truncate visibleFrom="md" ta="right">
            {client}
          </Text>
          <Text span size="xs" ta="right" truncate>
            {durationMs === undefined || verdict === 'refused'
              ? verdict.replace('pending_approval', 'waiting')
              : duration(durationMs)}
          </Text>
          <Text span size="xs" c="dimmed" ta="right" visibleFrom="md">
            {clockTime(startedAt)}
          </Text>
        </span>
      </UnstyledButton>
      {isOpen && <Details call={call} />}
    </li>
  );
});
