import { Alert, Button, Group, Paper, Spoiler, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { IconAlertTriangle, IconPencil } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Reply } from '../api/types.ts';
import { DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { Time } from '../components/time.tsx';
import { USAGE_REFRESH_MS } from '../workspaces/queries.ts';

const PATH = '/api/workspaces/:workspace/notes';

interface Props {
  workspace: string;
  view: Reply<'GET', typeof PATH>;
}

function NotesForm({ workspace, view }: Props): ReactNode {
  const save = (fields: FormData): Promise<unknown> =>
    api('PATCH', PATH, {
      workspace,
      description: textOf(fields, 'description') ?? '',
      notes: textOf(fields, 'notes') ?? '',
      ifRevision: view.revision,
    });
  return (
    <DialogForm submit="Save" act={save} done="Notes saved">
      <TextInput
        name="description"
        label="Description"
        description="What it is for, in one line."
        defaultValue={view.description}
      />
      <Textarea
        name="notes"
        label="Notes"
        description="Up to 2,000 characters, which every agent that works here reads and can change."
        defaultValue={view.notes}
        rows={10}
        data-autofocus
      />
    </DialogForm>
  );
}

function Failures({ workspace, view: { failures } }: Props): ReactNode {
  const { canChange } = useSession();
  const dismiss = useAction(() => api('PATCH', PATH, { workspace, dismissFailures: true }));
  if (failures.length === 0) return null;
  return (
    <Alert color="red" role="region" aria-label="Failures" icon={<IconAlertTriangle />} py="xs">
      <Group justify="space-between" align="flex-start" gap="xs">
        <Stack gap="xs" flex="1 1 12rem" miw={0}>
          {failures.map(({ at, what, outcome, output, processId }) => (
            <div key={`${at} ${processId} ${what}`}>
              <Text size="sm">
                <bdi>{what}</bdi>
                {outcome && ` (${outcome})`} · <Time at={at} />
              </Text>
              {output && (
                <Text size="xs" ff="monospace">
                  {output}
                </Text>
              )}
            </div>
          ))}
        </Stack>
        {canChange && (
          <Button size="xs" variant="default" loading={dismiss.isPending} onClick={() => dismiss.mutate()}>
            Dismiss
          </Button>
        )}
      </Group>
    </Alert>
  );
}

function Notes({ workspace, view }: Props): ReactNode {
  const { canChange } = useSession();
  const { description, notes, notesBy, notesAt } = view;
  if (!canChange && !description && !notes) return null;
  return (
    <Paper component="section" aria-label="Notes" px="md" py="xs">
      <Group justify="space-between" align={notes ? 'flex-start' : 'center'} wrap="nowrap" gap="xs">
        <Stack gap={4} miw={0}>
          {description && <Text fw={550}>{description}</Text>}
          {notes && (
            <Spoiler maxHeight={110} showLabel="Show all" hideLabel="Show less">
              <Text style={{ whiteSpace: 'pre-wrap' }}>{notes}</Text>
            </Spoiler>
          )}
          <Text size="xs" c="dimmed">
            {notes && notesAt ? (
              <>
                <bdi>{notesBy}</bdi>, <Time at={notesAt} />
              </>
            ) : (
              'No notes for the next conversation yet.'
            )}
          </Text>
        </Stack>
        {canChange && (
          <Button
            size="xs"
            variant="default"
            flex="none"
            leftSection={<IconPencil size={14} />}
            onClick={() => openDialog(`Notes on ${workspace}`, <NotesForm workspace={workspace} view={view} />, 'lg')}
          >
            Edit notes
          </Button>
        )}
      </Group>
    </Paper>
  );
}

/** What an agent gets from `workspace_info`: the notes, and what has failed. */
export function Handover({ workspace }: { workspace: string }): ReactNode {
  const view = useApi(PATH, { workspace }, { refetchInterval: USAGE_REFRESH_MS }).data;
  if (!view) return null;
  return (
    <>
      <Notes workspace={workspace} view={view} />
      <Failures workspace={workspace} view={view} />
    </>
  );
}
