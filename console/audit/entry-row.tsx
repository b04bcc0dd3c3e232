import { Badge, Group, Stack, Text, UnstyledButton } from '@mantine/core';
import type { ReactNode } from 'react';
import type { AuditEntry } from '../api/types.ts';
import { openDialog } from '../components/dialogs.tsx';
import { visible } from '../components/format.ts';
import { Fields, Mono } from '../components/text.tsx';
import { exactTime } from '../components/time.tsx';

function showEntry({ seq, input, summary: _summary, ...fields }: AuditEntry): void {
  openDialog(
    `Entry ${seq.toLocaleString('en')}`,
    <Stack gap="sm">
      <dl className="facts">
        {Object.entries(fields).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd className="mono">{visible(String(value))}</dd>
          </div>
        ))}
      </dl>
      {input !== undefined && <Fields values={{ input }} />}
    </Stack>,
    'lg',
  );
}

export function EntryRow({ entry }: { entry: AuditEntry }): ReactNode {
  const { time, event, tool, member, token, workspace, outcome, unfinished, summary, flags = [] } = entry;

  return (
    <UnstyledButton className="row-button line-below" onClick={() => showEntry(entry)}>
      <span className="entry">
        <Mono fw={600} truncate>
          {(event === 'call' || unfinished) && tool ? tool : event}
        </Mono>
        <Text span size="xs" c="dimmed" truncate>
          {workspace}
        </Text>
        <Group component="span" gap={6} wrap="nowrap" className="gist">
          {unfinished && <Badge color={unfinished === 'running' ? 'blue' : 'red'}>{unfinished}</Badge>}
          {outcome && outcome !== 'ok' && <Badge color="red">{outcome}</Badge>}
          {flags.length > 0 && <Badge color="orange">{flags[0]}</Badge>}
          <Mono c="dimmed" truncate>
            {summary}
          </Mono>
        </Group>
        <Text component="bdi" size="xs" c="dimmed" truncate>
          {[member, token].filter(Boolean).join(' · ')}
        </Text>
        <Text span size="xs" c="dimmed" ta="right">
          {exactTime(time)}
        </Text>
      </span>
    </UnstyledButton>
  );
}
