import { Autocomplete, Checkbox, NativeSelect, SimpleGrid, Textarea, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { DialogForm, textOf } from '../../components/dialogs.tsx';
import { NamePicker, picked } from '../../components/name-picker.tsx';
import type { Choices, Definition, TemplateView } from './types.ts';

const AS_TYPED = { autoComplete: 'off', autoCapitalize: 'none', spellCheck: false };
const USUAL = { value: '', label: "The server's default" };
const ROOT_CHOICES = [USUAL, { value: 'true', label: 'Allowed' }, { value: 'false', label: 'Not allowed' }];

interface Props {
  choices: Choices;
  template?: TemplateView;
  taken?: string[];
}

interface FieldsProps {
  earlier: Definition;
}

function variablesIn(text = ''): Record<string, string> {
  const lines = text.split('\n').filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^\s*([A-Za-z_]\w*)\s*=(.*)$/.exec(line.trimEnd()) ?? [];
      if (!name) throw new Error('Write each variable on a line of its own, as NAME=value.');
      return [name, value?.trim() ?? ''];
    }),
  );
}

const linesOf = (env: Definition['env'] = {}): string =>
  Object.entries(env)
    .map((pair) => pair.join('='))
    .join('\n');

const serviceLinesOf = (services: Definition['services'] = {}): string =>
  Object.entries(services)
    .map(([name, { command }]) => `${name}: ${command}`)
    .join('\n');

/** What the form does not show of a service, such as its `wait_for`, stays as it was. */
function servicesIn(text: string, earlier: Definition['services']): Definition['services'] {
  if (text === serviceLinesOf(earlier)) return earlier;
  const lines = text.split('\n').filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, command] = /^([A-Za-z][\w.-]*)\s*:\s*(.+)$/.exec(line.trim()) ?? [];
      if (!name || !command) throw new Error('Write each service on a line of its own, as name: command.');
      return [name, { ...earlier?.[name], command }];
    }),
  );
}

function definitionFrom(fields: FormData, earlier: Definition): Definition {
  const numberOf = (name: string): number | undefined => Number(textOf(fields, name)) || undefined;
  const root = textOf(fields, 'root');
  const env = String(fields.get('env'));
  return {
    ...earlier,
    description: textOf(fields, 'description'),
    git_url: textOf(fields, 'git_url'),
    git_connection: textOf(fields, 'git_connection'),
    setup: textOf(fields, 'setup'),
    setup_timeout_minutes: numberOf('setup_timeout_minutes'),
    services: servicesIn(String(fields.get('services')), earlier.services),
    devcontainer: fields.has('devcontainer'),
    prebuild: fields.has('prebuild'),
    pool: numberOf('pool'),
    image: textOf(fields, 'image'),
    network: textOf(fields, 'network') as Definition['network'],
    root: root === undefined ? undefined : root === 'true',
    // A value of several lines, which the command line can set, does not survive being read back.
    env: env === linesOf(earlier.env) ? earlier.env : variablesIn(env),
    secrets: picked(fields, 'secrets'),
    members: fields.has('everyone') ? undefined : picked(fields, 'members'),
    ttl_minutes: numberOf('ttl_minutes'),
  };
}

function BuildFields({ earlier, isNew }: FieldsProps & { isNew: boolean }): ReactNode {
  const [isPrepared, setPrepared] = useState(Boolean(isNew || earlier.prebuild || earlier.pool));
  const { connections = [] } = useApi('/api/git/connections').data ?? {};
  const own = connections.filter(({ mine }) => mine).map(({ member, name }) => `${member}/${name}`);
  return (
    <>
      <Checkbox
        name="prebuild"
        label="Prepare it ahead of time"
        description="Set-up runs once, and each workspace is a copy. Whoever may use the template can read the result."
        checked={isPrepared}
        onChange={(event) => setPrepared(event.currentTarget.checked)}
      />
      {isPrepared && (
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NativeSelect
            name="git_connection"
            label="Git connection"
            description="For a private repository. It only reads."
            data={[{ value: '', label: 'None' }, ...new Set([earlier.git_connection ?? [], own].flat())]}
            defaultValue={earlier.git_connection}
          />
          <TextInput
            name="pool"
            label="Copies kept running"
            description="Each is handed over at once."
            type="number"
            min={0}
            defaultValue={earlier.pool ?? 0}
          />
        </SimpleGrid>
      )}
    </>
  );
}

/** A choice that the configuration has since withdrawn is still shown, so that saving does not change it unseen. */
function SandboxFields({ earlier, choices }: FieldsProps & { choices: Choices }): ReactNode {
  const networks = [...new Set([choices.networks, earlier.network ?? []].flat())];
  const patterns = choices.images.filter((image) => image.endsWith('*'));
  return (
    <>
      {(choices.images.length > 0 || earlier.image) && (
        <Autocomplete
          name="image"
          label="Image"
          description={patterns.length > 0 && `Also any that matches ${patterns.join(', ')}.`}
          placeholder={USUAL.label}
          data={choices.images.filter((image) => !patterns.includes(image))}
          defaultValue={earlier.image}
        />
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NativeSelect name="network" label="Network" data={[USUAL, ...networks]} defaultValue={earlier.network} />
        {(choices.root || earlier.root !== undefined) && (
          <NativeSelect name="root" label="Root, by sudo" data={ROOT_CHOICES} defaultValue={`${earlier.root ?? ''}`} />
        )}
        <TextInput
          name="setup_timeout_minutes"
          label="Minutes that set-up may take"
          placeholder="15"
          type="number"
          step="any"
          defaultValue={earlier.setup_timeout_minutes}
        />
        <TextInput
          name="ttl_minutes"
          label="Minutes that a workspace lasts"
          placeholder={USUAL.label}
          type="number"
          step="any"
          defaultValue={earlier.ttl_minutes}
        />
      </SimpleGrid>
      <Textarea
        name="env"
        label="Variables"
        description="One on each line, as NAME=value."
        rows={2}
        defaultValue={linesOf(earlier.env)}
        {...AS_TYPED}
      />
    </>
  );
}

function AccessFields({ earlier }: FieldsProps): ReactNode {
  const [isForEveryone, setForEveryone] = useState(!earlier.members);
  const secrets = useApi('/api/secrets').data?.secrets.map(({ name }) => name) ?? [];
  const members = useApi('/api/members').data?.members.filter(({ role }) => role === 'member') ?? [];
  return (
    <>
      {secrets.length + (earlier.secrets?.length ?? 0) > 0 && (
        <NamePicker
          name="secrets"
          legend="Secrets"
          about="A build gets only the brokered ones."
          choices={secrets}
          chosen={earlier.secrets}
        />
      )}
      <Checkbox
        name="everyone"
        label="Every member may use it"
        checked={isForEveryone}
        onChange={(event) => setForEveryone(event.currentTarget.checked)}
      />
      {!isForEveryone && (
        <NamePicker
          name="members"
          legend="Besides owners"
          choices={members.map(({ name }) => name)}
          chosen={earlier.members}
        />
      )}
    </>
  );
}

export function TemplateForm({ choices, template, taken = [] }: Props): ReactNode {
  const earlier = template?.definition ?? {};
  async function save(fields: FormData): Promise<void> {
    const name = template?.name ?? textOf(fields, 'name')?.toLowerCase() ?? '';
    if (taken.includes(name)) throw new Error(`${name} exists already. Choose another name.`);
    await api('PUT', '/api/templates/:name', { name, ...definitionFrom(fields, earlier) });
  }
  return (
    <DialogForm submit="Save" act={save} done="Template saved">
      {!template && (
        <TextInput
          name="name"
          label="Name"
          description="Letters, digits and dashes."
          required
          data-autofocus
          {...AS_TYPED}
        />
      )}
      <TextInput
        name="description"
        label="Description"
        description="Tells agents what it is for."
        defaultValue={earlier.description}
      />
      <TextInput
        name="git_url"
        label="Repository to clone"
        placeholder="https://github.com/you/project#main"
        defaultValue={earlier.git_url}
        {...AS_TYPED}
      />
      <Textarea
        name="setup"
        label="Set-up command"
        placeholder="npm ci"
        rows={3}
        defaultValue={earlier.setup}
        {...AS_TYPED}
      />
      <Textarea
        name="services"
        label="Services"
        description="Kept running after set-up. One on each line, as name: command."
        placeholder="web: npm run dev"
        rows={2}
        defaultValue={serviceLinesOf(earlier.services)}
        {...AS_TYPED}
      />
      <Checkbox
        name="devcontainer"
        label="Follow the repository's devcontainer.json"
        defaultChecked={earlier.devcontainer}
      />
      <BuildFields earlier={earlier} isNew={!template} />
      <SandboxFields earlier={earlier} choices={choices} />
      <AccessFields earlier={earlier} />
    </DialogForm>
  );
}
