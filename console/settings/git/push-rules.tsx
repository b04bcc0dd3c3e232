import { Badge, NativeSelect } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import type { Reply } from '../../api/types.ts';
import { Row, Rows, Section } from '../../components/layout.tsx';
import { Loaded } from '../../components/states.tsx';

type Rules = Reply<'GET', '/api/git/rules'>['rules'];
type Tier = Rules[keyof Rules];

const RULES: [keyof Rules, string, string][] = [
  ['own_branches', 'Its own branches', 'New ones, those that it pushed first, and the one it was created on'],
  ['other_branches', 'Other branches', 'The default branch, and those of other people and workspaces'],
  ['tags', 'Tags', 'And every other ref that is no branch'],
  ['deletions', 'Deletions', 'The rule for that branch or tag applies too'],
  ['push_options', 'Push options', 'With these, some forges merge or skip checks'],
];
const TIERS = [
  { value: 'allow', label: 'Allow' },
  { value: 'ask', label: 'Wait for approval' },
  { value: 'deny', label: 'Refuse' },
];

export function PushRules(): ReactNode {
  const { isOwner } = useSession();
  const [place, setPlace] = useState('');
  const workspace = place || undefined;
  const names = useApi('/api/workspaces').data?.workspaces.map(({ name }) => name) ?? [];
  const everywhere = useApi('/api/git/rules').data?.rules;
  const change = useAction(
    ([rule, tier]: [keyof Rules, Tier]) => {
      // A workspace that is set back to the server's rule follows it again.
      const isSame = workspace && everywhere?.[rule] === tier;
      return api('PATCH', '/api/git/rules', { workspace, changes: { [rule]: isSame ? null : tier } });
    },
    { done: 'Push rules saved' },
  );
  const places = (
    <NativeSelect
      aria-label="Rules for"
      data={[{ value: '', label: 'Every workspace' }, ...names]}
      value={place}
      onChange={(event) => setPlace(event.currentTarget.value)}
    />
  );
  return (
    <Section
      title="Push rules"
      about="What a workspace may push. The server reads each push, so no script gets round them."
      actions={places}
    >
      <Loaded query={useApi('/api/git/rules', workspace ? { workspace } : {})}>
        {({ rules, edited }) => (
          <Rows>
            {RULES.map(([rule, title, detail]) => (
              <Row
                key={rule}
                title={title}
                detail={detail}
                badges={workspace && rule in edited && <Badge color="gray">Set here</Badge>}
              >
                <NativeSelect
                  aria-label={title}
                  data={TIERS}
                  value={rules[rule]}
                  disabled={!isOwner}
                  onChange={(event) => change.mutate([rule, event.currentTarget.value as Tier])}
                />
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
