import { NativeSelect, Text } from '@mantine/core';
import { type UseQueryResult, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useChoices } from '../../api/address.ts';
import { REFRESHED, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { Input, PolicyView } from '../../api/types.ts';
import { Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/states.tsx';
import { useWorkspaceNames } from '../../workspaces/queries.ts';

type Edit = Omit<Input<'PATCH', '/api/policy'>, 'workspace'>;

/** The policy of the server or of one workspace, and the way to change it. */
export interface Place {
  workspace?: string;
  policy: PolicyView;
  isLocked: boolean;
  /** Send only what is to change: `policy` may be older than what others have saved. */
  change(edit: Edit): Promise<PolicyView>;
}

const keyOf = (workspace?: string): unknown[] => [REFRESHED, 'policy', workspace];

export function usePolicy(workspace: string | undefined): UseQueryResult<PolicyView> {
  return useApi('/api/policy', { workspace }, { queryKey: keyOf(workspace) });
}

/** Drops an edit, so that what is wider applies again. */
export function followLabel(workspace: string | undefined): string {
  return workspace ? 'Follow the server' : 'Follow the configuration';
}

export function PlacePage({
  title,
  about,
  content: Content,
}: {
  title: string;
  about: string;
  content(place: Place): ReactNode;
}): ReactNode {
  const { chosen, choose } = useChoices();
  const isLocked = !useSession().isOwner;
  const workspace = chosen.get('workspace') ?? undefined;
  const client = useQueryClient();
  const view = usePolicy(workspace);
  const places = useWorkspaceNames().map((name) => ({ value: name, label: `Workspace ${name}` }));
  const picker = (
    <NativeSelect
      aria-label="Applies to"
      value={workspace ?? ''}
      data={[{ value: '', label: 'The whole server' }, ...places]}
      onChange={({ target }) => choose({ workspace: target.value })}
    />
  );
  // The reply is shown at once, so that the next change starts from it.
  async function change(edit: Edit): Promise<PolicyView> {
    const policy = await api('PATCH', '/api/policy', { workspace, ...edit });
    client.setQueryData(keyOf(workspace), policy);
    return policy;
  }
  return (
    <Page title={title} about={about} actions={picker}>
      {isLocked && <Text c="dimmed">Only an owner can change this.</Text>}
      <Loaded query={view}>
        {(policy) => <Content key={workspace} {...{ workspace, policy, isLocked, change }} />}
      </Loaded>
    </Page>
  );
}
