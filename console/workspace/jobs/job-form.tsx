import { Checkbox, SimpleGrid, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/request.ts';
import { DialogForm, textOf } from '../../components/dialogs.tsx';
import type { Job } from './types.ts';

const MINUTE_MS = 60_000;

interface Props {
  workspace: string;
  /** Absent for a new one. */
  job?: Job;
  /** The names that a new one cannot have. */
  taken?: string[];
  onSaved?(name: string): void;
}

export function JobForm({ workspace, job, taken = [], onSaved }: Props): ReactNode {
  async function save(fields: FormData): Promise<Job & { notes: string[] }> {
    const name = job?.name ?? textOf(fields, 'name')?.toLowerCase() ?? '';
    if (taken.includes(name)) throw new Error(`There is already a job ${name}. Edit that one, or choose another name.`);
    const cron = textOf(fields, 'cron');
    return api('PUT', '/api/workspaces/:workspace/jobs/:name', {
      workspace,
      name,
      command: String(fields.get('command')).replaceAll('\r\n', '\n'),
      cwd: textOf(fields, 'cwd'),
      cron,
      timezone: cron && textOf(fields, 'timezone'),
      trigger: fields.has('trigger'),
      publish: textOf(fields, 'publish'),
      page: textOf(fields, 'page'),
      connection: textOf(fields, 'connection'),
      timeoutMs: Number(textOf(fields, 'minutes') ?? 60) * MINUTE_MS,
    });
  }
  return (
    <DialogForm
      submit="Save"
      act={save}
      done={({ notes }) => ['Job saved.', ...notes].join(' ')}
      onSuccess={({ name }) => onSaved?.(name)}
    >
      {!job && <TextInput name="name" label="Name" placeholder="nightly-report" required data-autofocus />}
      <Textarea
        name="command"
        label="Command"
        description="It runs with your rights, and passes the policy as an agent's command does."
        classNames={{ input: 'mono' }}
        defaultValue={job?.command}
        spellCheck={false}
        rows={3}
        required
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput name="cron" label="Schedule (cron)" placeholder="30 6 * * 1-5" defaultValue={job?.cron} />
        <TextInput
          name="timezone"
          label="Time zone"
          defaultValue={job?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
        />
        <TextInput name="cwd" label="Folder" placeholder="The top folder" defaultValue={job?.cwd} />
        <TextInput
          name="minutes"
          type="number"
          step="any"
          label="Time limit (minutes)"
          defaultValue={job ? job.timeoutMs / MINUTE_MS : 60}
        />
        <TextInput name="publish" label="File to publish" placeholder="report.md" defaultValue={job?.publish} />
        <TextInput name="page" label="Under this Notion page" placeholder="Its link" defaultValue={job?.page} />
        <TextInput
          name="connection"
          label="Notion connection"
          placeholder="Your default one"
          defaultValue={job?.connection}
        />
      </SimpleGrid>
      <Checkbox
        name="trigger"
        label="Give it a secret URL"
        description="A POST to it starts a run. A Notion button or automation sends one with “Send webhook”."
        defaultChecked={job?.trigger}
      />
    </DialogForm>
  );
}
