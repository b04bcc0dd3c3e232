import { Checkbox, NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { useApi } from '../api/queries.ts';
import { api, route } from '../api/request.ts';
import type { Reply } from '../api/types.ts';
import { DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { Block } from '../components/text.tsx';

type Created = Reply<'POST', '/api/workspaces'>;

interface Origin {
  workspace: string;
  checkpoint?: string;
}

export const LIFETIMES = [
  { value: '60', label: '1 hour' },
  { value: '480', label: '8 hours' },
  { value: '1440', label: '1 day' },
  { value: '10080', label: '7 days' },
];

function FreshFields(): ReactNode {
  const { templates = [] } = useApi('/api/templates').data ?? {};
  const choices = templates.map(({ name, description }) => ({
    value: name,
    label: description ? `${name}: ${description}` : name,
  }));
  return (
    <>
      {choices.length > 0 && (
        <NativeSelect name="template" label="Template" data={[{ value: '', label: 'The default' }, ...choices]} />
      )}
      <TextInput
        name="git_url"
        label="Repository to clone"
        description="Optional."
        placeholder="https://github.com/you/project"
      />
      <Checkbox name="devcontainer" label="Follow its devcontainer.json" />
    </>
  );
}

function CreationForm({ origin }: { origin?: Origin }): ReactNode {
  const [, navigate] = useLocation();
  const create = (fields: FormData): Promise<Created> =>
    api('POST', '/api/workspaces', {
      name: textOf(fields, 'name') ?? '',
      description: textOf(fields, 'description'),
      template: textOf(fields, 'template'),
      git_url: textOf(fields, 'git_url'),
      devcontainer: fields.has('devcontainer') || undefined,
      ttl_minutes: Number(fields.get('minutes')) || undefined,
      from_workspace: origin?.workspace,
      from_checkpoint: origin?.checkpoint,
    });
  function enter({ name, setup, setupFailure, note }: Created): void {
    navigate(route`/workspaces/${name}`);
    if (!setupFailure) return;
    const printed = setup?.exitCode === 0 ? undefined : setup?.output;
    openDialog(
      'The set-up script failed',
      <Stack>
        <Text>The workspace was created all the same.{printed && ' This is what the script printed.'}</Text>
        <Block>{printed || note || setupFailure}</Block>
      </Stack>,
      'lg',
    );
  }
  return (
    <DialogForm submit={origin ? 'Fork' : 'Create'} act={create} onSuccess={enter}>
      {origin && (
        <Text>
          {origin.checkpoint
            ? 'The fork gets a copy of the files as they were at this checkpoint.'
            : 'The fork gets a copy of the files as they are now, with the dependencies and the home folder, less known credential files.'}
        </Text>
      )}
      <TextInput
        name="name"
        label="Name"
        description="Letters, digits and dashes."
        required
        autoCapitalize="none"
        data-autofocus
      />
      <TextInput name="description" label="What it is for" description="Optional." />
      {!origin && <FreshFields />}
      <NativeSelect
        name="minutes"
        label="Expires after"
        data={[{ value: '', label: 'The usual time' }, ...LIFETIMES]}
      />
    </DialogForm>
  );
}

export function openCreation(origin?: Origin): void {
  openDialog(origin ? `Fork ${origin.workspace}` : 'New workspace', <CreationForm origin={origin} />);
}
