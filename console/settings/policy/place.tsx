import { NativeSelect, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useChoices } from '../../api/address.ts';
import { useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { PolicyDocument, PolicyView } from '../../api/types.ts';
import { Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/states.tsx';
import { useWorkspaceNames } from '../../workspaces/queries.ts';

/** null gives a field back to the configuration file. */
type PolicyChanges = { [Field in keyof PolicyDocument]?: PolicyDocument[Field] | null };

/** The policy of the server or of one workspace, and the way to change it. */
export interface Place {
  workspace?: string;
  policy: PolicyView;
  isLocked: boolean;
  change(changes: PolicyChanges): Promise<PolicyView>;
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
  const view = useApi('/api/policy', { workspace });
  const places = useWorkspaceNames().map((name) => ({ value: name, label: `Workspace ${name}` }));
  const picker = (
    <NativeSelect
      aria-label="Applies to"
      value={workspace ?? ''}
      data={[{ value: '', label: 'The whole server' }, ...places]}
      onChange={({ target }) => choose({ workspace: target.value })}
    />
  );
  const change = (changes: PolicyChanges): Promise<PolicyView> => api('PATCH', '/api/policy', { workspace, changes });
  return (
    <Page title={title} about={about} actions={picker}>
      {isLocked && <Text c="dimmed">Only an owner can change this.</Text>}
      <Loaded query={view}>
        {(policy) => <Content key={workspace} {...{ workspace, policy, isLocked, change }} />}
      </Loaded>
    </Page>
  );
}
