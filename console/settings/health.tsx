import { Badge, Button, Group, Text } from '@mantine/core';
import { IconStethoscope } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { Page, Rows } from '../components/layout.tsx';
import { Empty, Loading } from '../components/states.tsx';
import { Prose } from '../components/text.tsx';

export const FINDING_COLORS = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'gray' };
const LABELS = { ok: 'OK', warning: 'Warning', failed: 'Failed', skipped: 'Skipped' };

export function HealthPage(): ReactNode {
  const doctor = useAction(() => api('POST', '/api/doctor'));
  const run = (
    <Button loading={doctor.isPending} onClick={() => doctor.mutate()}>
      Run the checks
    </Button>
  );
  return (
    <Page title="Health" about="Checks this installation, and names a remedy for whatever is wrong." actions={run}>
      {doctor.isPending && <Loading />}
      {!doctor.isPending && !doctor.data && (
        <Empty icon={IconStethoscope} title="Not checked yet">
          The checks try the sandbox, the disk and the public address, and take a few seconds.
        </Empty>
      )}
      {doctor.data && (
        <Rows>
          {doctor.data.findings.map(({ name, status, detail, remedy }) => (
            <Group component="li" key={name} px="md" py="sm" wrap="nowrap" align="flex-start">
              <Badge color={FINDING_COLORS[status]} w={72}>
                {LABELS[status]}
              </Badge>
              <div>
                <Text fw={550} tt="capitalize">
                  {name === 'mcp' ? 'MCP' : name}
                </Text>
                <Prose c="dimmed" text={detail} />
                {remedy && <Prose mt={4} text={remedy} />}
              </div>
            </Group>
          ))}
        </Rows>
      )}
    </Page>
  );
}
