import { Checkbox, NativeSelect, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { IssuedToken, TokenView } from '../../api/types.ts';
import { DialogForm, showOnce, textOf } from '../../components/dialogs.tsx';
import { NamePicker, picked } from '../../components/name-picker.tsx';
import { useWorkspaceNames } from '../../workspaces/queries.ts';

const KINDS = [
  { value: 'agent', label: 'An agent, over MCP' },
  { value: 'admin', label: 'A script, over the JSON API' },
];
const LIFETIMES = [
  { value: '7', label: '7 days' },
  { value: '30', label: '30 days' },
  { value: '90', label: '90 days' },
  { value: '365', label: '1 year' },
  { value: '', label: 'Never' },
];

export function showSecret({ name, secret }: IssuedToken): void {
  showOnce(
    'Copy the token',
    <>
      This is the only time that the token{' '}
      <b>
        <bdi>{name}</bdi>
      </b>{' '}
      is shown.
    </>,
    'the token',
    secret,
  );
}

function scopeOf(fields: FormData): TokenView['scope'] {
  const some = (name: string): string[] | undefined => (fields.has(name) ? picked(fields, name) : undefined);
  return {
    workspaces: some('workspaces'),
    groups: some('groups'),
    readOnly: fields.has('readOnly') || undefined,
    compact: fields.has('compact') || undefined,
  };
}

function keyOf({ workspaces, groups, readOnly = false, compact = false }: TokenView['scope']): string {
  return JSON.stringify([workspaces, groups?.toSorted(), readOnly, compact]);
}

function ScopeFields({ kind, scope = {} }: { kind: string; scope?: TokenView['scope'] }): ReactNode {
  const workspaces = useWorkspaceNames();
  const groups = useApi('/api/policy').data?.groups.map(({ name }) => name) ?? [];
  return (
    <>
      {kind !== 'admin' && (
        <>
          <NamePicker
            name="workspaces"
            legend="Workspaces"
            about="With none ticked, it reaches all of its member’s."
            choices={workspaces}
            chosen={scope.workspaces}
          />
          <NamePicker
            name="groups"
            legend="Tool groups"
            about="With none ticked, it has all."
            choices={groups}
            chosen={scope.groups}
          />
          <Checkbox
            name="compact"
            label="Compact"
            description="Lists three tools that lead to the rest, for clients that take few."
            defaultChecked={scope.compact}
          />
        </>
      )}
      <Checkbox
        name="readOnly"
        label="Read-only"
        description="It can look, and change nothing."
        defaultChecked={scope.readOnly}
      />
    </>
  );
}

export function NewTokenForm(): ReactNode {
  const [kind, setKind] = useState('agent');
  const create = (fields: FormData): Promise<IssuedToken> =>
    api('POST', '/api/tokens', {
      name: textOf(fields, 'name') ?? '',
      kind,
      scope: scopeOf(fields),
      expiresInDays: Number(fields.get('days')) || null,
    });
  return (
    <DialogForm submit="Create" act={create} onSuccess={showSecret}>
      <TextInput name="name" label="Name" description="Shown beside each of its calls." required data-autofocus />
      <NativeSelect label="For" data={KINDS} value={kind} onChange={({ target }) => setKind(target.value)} />
      <NativeSelect name="days" label="Expires after" data={LIFETIMES} defaultValue="90" />
      <ScopeFields kind={kind} />
    </DialogForm>
  );
}

export function EditTokenForm({ token: { id, name, kind, scope } }: { token: TokenView }): ReactNode {
  // Only what was edited is sent, because someone else may have changed the rest since this was read.
  function save(fields: FormData): Promise<TokenView> {
    const typed = textOf(fields, 'name') ?? '';
    const chosen = scopeOf(fields);
    // The first workspace is the token's default, so those that it had keep their order.
    const kept = scope.workspaces?.filter((each) => chosen.workspaces?.includes(each)) ?? [];
    chosen.workspaces &&= [...new Set([...kept, ...chosen.workspaces])];
    return api('PATCH', '/api/tokens/:id', {
      id,
      ...(typed !== name && { name: typed }),
      ...(keyOf(chosen) !== keyOf(scope) && { scope: chosen, expectedScope: scope }),
    });
  }
  return (
    <DialogForm submit="Save" act={save} done="Saved">
      <TextInput name="name" label="Name" defaultValue={name} required data-autofocus />
      <ScopeFields kind={kind} scope={scope} />
    </DialogForm>
  );
}
