import { Checkbox, NativeSelect, PasswordInput, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { Reply } from '../../api/types.ts';
import { DialogForm, textOf } from '../../components/dialogs.tsx';
import { differences, NamePicker, picked } from '../../components/name-picker.tsx';
import { Loaded } from '../../components/states.tsx';
import { useMembers } from '../../workspaces/queries.ts';

export type GitConnection = Reply<'GET', '/api/git/connections'>['connections'][number];
type Kind = GitConnection['kind'];

export const FORGES: Record<Kind, { label: string; url: string; rights: string }> = {
  github: {
    label: 'GitHub',
    url: 'https://github.com',
    rights: 'Classic with the scope repo, or fine-grained with Contents, Pull requests and Commit statuses.',
  },
  gitlab: { label: 'GitLab', url: 'https://gitlab.com', rights: 'With the scope api.' },
  gitea: { label: 'Gitea or Forgejo', url: '', rights: 'With the scopes write:repository, read:issue and read:user.' },
};

function TokenField({ kind }: { kind: Kind }): ReactNode {
  const description = `${FORGES[kind].rights} It is never shown again.`;
  return <PasswordInput name="token" label="Access token" description={description} required autoComplete="off" />;
}

function LimitFields({ connection }: { connection?: GitConnection }): ReactNode {
  return (
    <>
      <TextInput
        name="repositories"
        label="Repositories"
        description="Optional: only these, such as team/app, team/*"
        defaultValue={connection?.repositories.join(', ')}
        autoCapitalize="none"
      />
      <Checkbox name="readOnly" label="Read only: never push" defaultChecked={connection?.readOnly} />
    </>
  );
}

function limitsIn(fields: FormData): { repositories: string[]; readOnly: boolean } {
  const repositories = (textOf(fields, 'repositories') ?? '').split(/[\s,]+/).filter(Boolean);
  return { repositories, readOnly: fields.has('readOnly') };
}

export function NewConnectionForm({ taken }: { taken: string[] }): ReactNode {
  const [kind, setKind] = useState<Kind>('github');
  async function save(fields: FormData): Promise<GitConnection> {
    const url = textOf(fields, 'url') ?? '';
    const name = textOf(fields, 'name');
    const effective = (name ?? url.replace(/^\w+:\/\/|[:/].*/g, '')).toLowerCase();
    if (taken.includes(effective))
      throw new Error(
        `You have a connection named ${effective}. Give this one another name, or replace that one’s token.`,
      );
    return api('POST', '/api/git/connections', {
      url,
      kind,
      name,
      token: textOf(fields, 'token') ?? '',
      ...limitsIn(fields),
    });
  }
  return (
    <DialogForm submit="Connect" act={save} done={({ account }) => `Connected as ${account.login}`}>
      <NativeSelect
        label="Forge"
        data={Object.entries(FORGES).map(([value, { label }]) => ({ value, label }))}
        value={kind}
        onChange={(event) => setKind(event.currentTarget.value as Kind)}
        data-autofocus
      />
      <TextInput
        key={kind}
        name="url"
        label="Address"
        defaultValue={FORGES[kind].url}
        placeholder="https://git.example.com"
        required
        autoCapitalize="none"
      />
      <TokenField kind={kind} />
      <LimitFields />
      {taken.length > 0 && (
        <TextInput
          name="name"
          label="Name"
          description="Optional: by default, the forge’s host"
          autoCapitalize="none"
        />
      )}
    </DialogForm>
  );
}

export function TokenForm({ connection: { name, member, url, kind } }: { connection: GitConnection }): ReactNode {
  const save = (fields: FormData): Promise<GitConnection> =>
    api('POST', '/api/git/connections', { name, member, url, kind, token: textOf(fields, 'token') ?? '' });
  return (
    <DialogForm submit="Replace" act={save} done={({ account }) => `Connected as ${account.login}`}>
      <TokenField kind={kind} />
    </DialogForm>
  );
}

export function LimitsForm({ connection }: { connection: GitConnection }): ReactNode {
  const save = (fields: FormData): Promise<unknown> =>
    api('PATCH', '/api/git/connections/:name', { name: connection.name, ...limitsIn(fields) });
  return (
    <DialogForm submit="Save" act={save} done="Limits saved">
      <LimitFields connection={connection} />
    </DialogForm>
  );
}

export function SharingForm({ connection: { name, member, sharedWith } }: { connection: GitConnection }): ReactNode {
  async function save(fields: FormData): Promise<void> {
    for (const [method, other] of differences(sharedWith, picked(fields, 'member')))
      await api(method, '/api/git/connections/:name/shares/:member', { name, member: other });
  }
  return (
    <DialogForm submit="Save" act={save} done="Sharing saved">
      <Loaded query={useMembers()}>
        {({ members }) => (
          <NamePicker
            name="member"
            legend="Shared with"
            about={members.length > 1 ? 'They use it as their own, within its limits.' : 'There is nobody else yet.'}
            choices={members.map((each) => each.name).filter((each) => each !== member)}
            chosen={sharedWith}
          />
        )}
      </Loaded>
    </DialogForm>
  );
}

export function LendingForm({ connection: { name, lentTo } }: { connection: GitConnection }): ReactNode {
  async function save(fields: FormData): Promise<void> {
    for (const [method, workspace] of differences(lentTo, picked(fields, 'workspace')))
      await api(method, '/api/git/connections/:name/workspaces/:workspace', { name, workspace });
  }
  return (
    <DialogForm submit="Save" act={save} done="Lending saved">
      <Loaded query={useApi('/api/workspaces')}>
        {({ workspaces }) => (
          <NamePicker
            name="workspace"
            legend="Lent to"
            about="It already works where you work alone. In these, everyone can use it, as your account on the forge."
            choices={workspaces.map((each) => each.name)}
            chosen={lentTo}
          />
        )}
      </Loaded>
    </DialogForm>
  );
}
