import { Anchor, Badge, Button, Group, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import { duration, visible } from '../../components/format.ts';
import { Rows } from '../../components/layout.tsx';
import { Loaded } from '../../components/states.tsx';
import { Block } from '../../components/text.tsx';
import { Time } from '../../components/time.tsx';
import { Log } from '../processes/log.tsx';
import type { Run } from './types.ts';

export const REFRESH = { refetchInterval: 2000 };
const RUN = '/api/workspaces/:workspace/jobs/:name/runs/:id';

const COLOURS = {
  queued: 'gray',
  running: 'blue',
  publishing: 'blue',
  succeeded: 'green',
  failed: 'red',
  cancelled: 'gray',
};
const CAUSES = { schedule: 'on schedule', trigger: 'by its URL', request: 'on request' };

interface Place {
  workspace: string;
  name: string;
}

export function RunBadge({ run: { status } }: { run: Run }): ReactNode {
  return (
    <Badge color={COLOURS[status]} flex="none">
      {status.charAt(0).toUpperCase() + status.slice(1)}
    </Badge>
  );
}

function StoredLog(which: Place & { id: string }): ReactNode {
  return <Loaded query={useApi(RUN, which)}>{({ log }) => <Block>{log || 'No output.'}</Block>}</Loaded>;
}

function RunDetails({ run, ...place }: Place & { run: Run }): ReactNode {
  const { id, outcome, pageUrl, processId, endedAt } = run;
  const { canChange } = useSession();
  const cancel = useAction(() => api('DELETE', RUN, { ...place, id }));
  return (
    <Paper p="md">
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start">
          <Text size="sm" flex="1 1 14rem" miw={0} style={{ overflowWrap: 'anywhere' }}>
            {visible(outcome ?? (processId ? 'Its command is running.' : 'It waits for its turn.'))}{' '}
            {pageUrl?.startsWith('https://') && (
              <Anchor href={pageUrl} target="_blank" rel="noreferrer" inherit>
                Open in Notion
              </Anchor>
            )}
          </Text>
          {canChange && !endedAt && (
            <Button size="xs" variant="default" onClick={() => cancel.mutate()}>
              Cancel run
            </Button>
          )}
        </Group>
        {processId && (endedAt ? <StoredLog {...place} id={id} /> : <Log workspace={place.workspace} id={processId} />)}
      </Stack>
    </Paper>
  );
}

export function Runs(place: Place): ReactNode {
  const list = useApi('/api/workspaces/:workspace/jobs/:name/runs', place, REFRESH);
  const { chosen, linkTo } = useChoices();
  return (
    <Loaded query={list}>
      {({ runs }) => {
        const current = runs.find(({ id }) => id === chosen.get('run')) ?? runs[0];
        if (!current) return <Text c="dimmed">It has not run yet.</Text>;
        return (
          <div className="split">
            <Rows className="choices">
              {runs.map((run) => (
                <li key={run.id}>
                  <Link
                    replace
                    href={linkTo({ job: place.name, run: run.id })}
                    className="row-button"
                    aria-current={run === current}
                  >
                    <Group justify="space-between" wrap="nowrap" gap="xs">
                      <Text size="sm">
                        <Time at={run.startedAt ?? run.queuedAt} />
                      </Text>
                      <RunBadge run={run} />
                    </Group>
                    <Text size="xs" c="dimmed">
                      {CAUSES[run.cause]}
                      {run.startedAt &&
                        run.endedAt &&
                        ` · ${duration(Date.parse(run.endedAt) - Date.parse(run.startedAt))}`}
                    </Text>
                  </Link>
                </li>
              ))}
            </Rows>
            <RunDetails key={current.id} {...place} run={current} />
          </div>
        );
      }}
    </Loaded>
  );
}
