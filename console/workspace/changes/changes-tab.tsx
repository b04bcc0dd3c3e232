import { ActionIcon, Alert, Badge, Button, Checkbox, Group, NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { IconFlag, IconGitCompare, IconGitFork, IconRefresh, IconRestore } from '@tabler/icons-react';
import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { REFRESHED, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { Checkpoint } from '../../api/types.ts';
import { DialogForm, openDialog, textOf } from '../../components/dialogs.tsx';
import { Rows } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { clockTime, exactTime, Time } from '../../components/time.tsx';
import { openCreation } from '../../workspaces/creation.tsx';
import { Comparison } from './comparison.tsx';
import { askToRestore, titleOf } from './restore.tsx';

function Timeline({ checkpoints, current }: { checkpoints: Checkpoint[]; current: Checkpoint }): ReactNode {
  const { linkTo } = useChoices();
  return (
    <Rows className="choices">
      {checkpoints.map((each) => (
        <li key={each.id}>
          <Link href={linkTo({ from: each.id })} className="row-button" aria-current={each === current}>
            <Group gap={6} wrap="nowrap">
              {each.kind === 'manual' && <IconFlag size={14} color="var(--mantine-color-anchor)" />}
              <Text fw={550} lineClamp={3} flex={1} title={titleOf(each)}>
                {titleOf(each)}
              </Text>
            </Group>
            <Text size="xs" c="dimmed">
              {clockTime(each.createdAt)}, <Time at={each.createdAt} /> · {each.changed} changed
              {each.author && ` · ${each.author}`}
            </Text>
            {each.whole && <Badge color="blue">Whole</Badge>}
            {each.beforeMassDeletion && <Badge color="orange">Before a mass deletion</Badge>}
          </Link>
        </li>
      ))}
    </Rows>
  );
}

export function ChangesTab({ workspace }: { workspace: string }): ReactNode {
  const { canChange } = useSession();
  const { chosen, linkTo, choose } = useChoices();
  const client = useQueryClient();

  const history = useApi(
    '/api/workspaces/:workspace/checkpoints',
    { workspace, limit: 5000 },
    { refetchInterval: 5000 },
  );
  const form = (
    <DialogForm
      submit="Take it"
      act={(fields) =>
        api('POST', '/api/workspaces/:workspace/checkpoints', {
          workspace,
          label: textOf(fields, 'label'),
          whole: fields.has('whole'),
        })
      }
      done="Checkpoint taken"
    >
      <TextInput name="label" label="Label" description="Optional." data-autofocus />
      <Checkbox
        name="whole"
        label="Whole"
        description="With dependencies, caches and large files. It takes longer, and a fork of it needs no set-up."
      />
    </DialogForm>
  );
  const take = canChange && (
    <Button
      variant="default"
      leftSection={<IconFlag size={16} />}
      onClick={() => openDialog('Take a checkpoint', form)}
    >
      Take a checkpoint
    </Button>
  );
  return (
    <Loaded query={history}>
      {({ checkpoints, problem }) => {
        const warning = problem && (
          <Alert color="yellow">The last automatic checkpoint failed: {problem.message}</Alert>
        );
        const usual = checkpoints.find(({ kind }) => kind === 'manual') ?? checkpoints.at(-1);
        if (!usual) {
          return (
            <>
              {warning}
              <Empty icon={IconGitCompare} title="No checkpoints yet" action={take}>
                Berth takes one before an agent starts changing files. You can then review what changed, and go back.
              </Empty>
            </>
          );
        }
        const from = checkpoints.find(({ id }) => id === chosen.get('from'));
        if (!from) return <Redirect replace to={linkTo({ from: usual.id })} />;
        const later = checkpoints.slice(0, checkpoints.indexOf(from));
        const to = later.find(({ id }) => id === chosen.get('to'))?.id;
        const only = chosen.get('path') ?? undefined;
        return (
          <>
            {warning}
            <div className="split">
              <Stack gap="sm">
                {take}
                <Timeline checkpoints={checkpoints} current={from} />
              </Stack>
              <Stack gap="sm">
                <Group gap="xs">
                  <NativeSelect
                    aria-label="Compare with"
                    flex="1 1 17rem"
                    value={to ?? ''}
                    onChange={({ target }) => choose({ from: from.id, to: target.value })}
                    data={[
                      { value: '', label: 'From this checkpoint to now' },
                      ...later.map((each) => ({
                        value: each.id,
                        label: `To “${titleOf(each)}”, ${exactTime(each.createdAt)}`,
                      })),
                    ]}
                  />
                  <ActionIcon
                    variant="default"
                    size={36}
                    aria-label="Compare again"
                    title="Compare again"
                    onClick={() => client.invalidateQueries({ queryKey: [REFRESHED] })}
                  >
                    <IconRefresh size={16} />
                  </ActionIcon>
                  {canChange && (
                    <>
                      <Button
                        variant="default"
                        leftSection={<IconGitFork size={16} />}
                        onClick={() => openCreation({ workspace, checkpoint: from.id })}
                      >
                        Fork
                      </Button>
                      <Button
                        variant="default"
                        leftSection={<IconRestore size={16} />}
                        onClick={() => askToRestore(workspace, from)}
                      >
                        Restore all
                      </Button>
                    </>
                  )}
                </Group>
                <Comparison key={`${from.id} ${to} ${only}`} workspace={workspace} from={from} to={to} path={only} />
              </Stack>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
