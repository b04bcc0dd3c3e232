import { Badge, Button } from '@mantine/core';
import { IconChecks } from '@tabler/icons-react';
import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { REFRESHED, useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Approval } from '../api/types.ts';
import { Page, Row, Rows, Section } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';
import { ApprovalCard } from './approval-card.tsx';
import { usePendingApprovals } from './pending.ts';

const COLORS = { pending: 'yellow', allowed: 'green', refused: 'red', expired: 'gray', withdrawn: 'gray' };
const MAX_SHOWN = 30;

function Allowances(): ReactNode {
  const { canChange } = useSession();
  const { data } = useApi('/api/allowances');
  const remove = useAction((id: string) => api('DELETE', '/api/allowances/:id', { id }), {
    done: 'It needs approval again',
  });
  if (!data?.allowances.length) return null;
  return (
    <Section title="Always allowed">
      <Rows>
        {data.allowances.map(({ id, summary, conditions, covers, allowedBy, createdAt }) => (
          <Row
            key={id}
            title={<Mono>{summary}</Mono>}
            detail={
              <>
                {conditions && (
                  <Mono display="block" c="bright">
                    {conditions.join(' · ')}
                  </Mono>
                )}
                {!conditions && `Its folder and variables were not recorded (#${id.slice(-6)}). `}
                Covers {covers}. Allowed by {allowedBy} <Time at={createdAt} />.
              </>
            }
          >
            {canChange && (
              <Button size="xs" variant="default" onClick={() => remove.mutate(id)}>
                Ask again
              </Button>
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}

function Decided({ cursor }: { cursor?: number }): ReactNode {
  const options = { queryKey: [REFRESHED, 'decided', cursor], placeholderData: keepPreviousData, gcTime: 0 };
  const { data } = useApi('/api/approvals', { all: true }, options);
  const over = data?.approvals.filter(({ status }) => status !== 'pending').slice(0, MAX_SHOWN);
  if (!over?.length) return null;
  return (
    <Section title="Earlier">
      <Rows>
        {over.map(({ id, summary, status, tool, workspace, decidedBy, createdAt, reason }) => (
          <Row
            key={id}
            title={<Mono lineClamp={2}>{summary}</Mono>}
            detail={
              <>
                {tool}
                {workspace && ` in ${workspace}`}, <Time at={createdAt} />.{decidedBy && ` Decided by ${decidedBy}`}
                {reason && `: “${reason}”`}
              </>
            }
          >
            <Badge color={COLORS[status]} tt="capitalize">
              {status}
            </Badge>
          </Row>
        ))}
      </Rows>
    </Section>
  );
}

/** Oldest first, so that a new call never pushes in above the one being read. */
function WaitingCalls({ approvals }: { approvals: Approval[] }): ReactNode {
  return approvals
    .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))
    .map((approval, index) => <ApprovalCard key={approval.id} approval={approval} position={index} />);
}

export function ApprovalsPage(): ReactNode {
  const pending = usePendingApprovals();
  return (
    <Page title="Approvals" about="Calls that the policy holds until a person decides.">
      <Loaded query={pending}>
        {({ approvals }) =>
          approvals.length > 0 ? (
            <WaitingCalls approvals={approvals} />
          ) : (
            <Empty icon={IconChecks} title="Nothing is waiting">
              A call that needs approval appears here at once, with its exact command or diff.
            </Empty>
          )
        }
      </Loaded>
      <Allowances />
      <Decided cursor={pending.data?.cursor} />
    </Page>
  );
}
