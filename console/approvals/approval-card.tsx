import { Accordion, Badge, Button, Group, Paper, Stack, Text, Textarea } from '@mantine/core';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Approval, ApprovalDetail, Decision } from '../api/types.ts';
import { CodeView } from '../components/code-view.tsx';
import { DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { diffLines } from '../components/lines.ts';
import { Loaded } from '../components/states.tsx';
import { Block, Fields, Mono, Prose } from '../components/text.tsx';
import { Time } from '../components/time.tsx';

/** When one call is decided the next moves into its place, and a double tap must not allow that one unread. */
const SETTLE_MS = 600;

function Diff({ text }: { text: string }): ReactNode {
  const lines = useMemo(() => diffLines(text), [text]);
  return (
    <Paper style={{ overflow: 'hidden' }}>
      <CodeView label="Diff" lines={lines} maxHeight="50dvh" />
    </Paper>
  );
}

function WhatRuns({ preview, input = {} }: ApprovalDetail): ReactNode {
  if (preview?.kind === 'diff') {
    return (
      <>
        <Diff text={preview.text} />
        <Accordion variant="contained" keepMounted={false}>
          <Accordion.Item value="input" bg="transparent">
            <Accordion.Control>
              <Text>Exact input</Text>
            </Accordion.Control>
            <Accordion.Panel>
              <Stack gap="xs">
                <Fields values={input} />
              </Stack>
            </Accordion.Panel>
          </Accordion.Item>
        </Accordion>
      </>
    );
  }
  // A command's other arguments, such as its variables, change what it does, so they are never folded away.
  const others = Object.entries(input).filter(([, value]) => value !== preview?.text);
  return (
    <>
      {preview && <Block whole>{preview.text}</Block>}
      <Fields whole values={Object.fromEntries(others)} />
    </>
  );
}

function Decisions({ approval, position }: { approval: Approval; position: number }): ReactNode {
  const allow = useAction((decision: Decision) => api('POST', '/api/approvals/:id', { id: approval.id, decision }), {
    done: 'Allowed',
  });
  const [settledAt, settle] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => settle(position), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [position]);
  const disabled = settledAt !== position || allow.isPending || allow.isSuccess;
  const refuse = (): void =>
    openDialog(
      'Refuse this call',
      <DialogForm
        danger
        submit="Refuse"
        act={(fields) =>
          api('POST', '/api/approvals/:id', { id: approval.id, decision: 'refuse', reason: textOf(fields, 'reason') })
        }
        done="Refused"
      >
        <Textarea
          name="reason"
          label="Reason"
          description="The agent receives it. Say what to do instead."
          rows={3}
          data-autofocus
        />
      </DialogForm>,
    );
  return (
    <>
      <div className="decisions">
        <Button size="md" disabled={disabled} onClick={() => allow.mutate('once')}>
          Allow once
        </Button>
        <Button size="md" disabled={disabled} variant="default" onClick={() => allow.mutate('always')}>
          Always allow
        </Button>
        <Button size="md" disabled={disabled} variant="light" color="red" onClick={refuse}>
          Refuse
        </Button>
      </div>
      <Prose size="xs" c="dimmed" text={`“Always” covers ${approval.alwaysCovers}.`} />
    </>
  );
}

export function ApprovalCard({ approval, position }: { approval: Approval; position: number }): ReactNode {
  const { canChange } = useSession();
  const { id, tool, client, member, workspace, why, summary, createdAt, expiresAt } = approval;
  const detail = useApi('/api/approvals/:id', { id }, { enabled: canChange, queryKey: ['approval', id], gcTime: 0 });
  return (
    <Paper component="article" aria-label={`${tool} from ${client}`} p="md" className="waiting">
      <Stack gap="sm">
        <div>
          <Group gap={8}>
            <Mono fw={650} fz="md">
              {tool}
            </Mono>
            {workspace && <Badge color="gray">{workspace}</Badge>}
          </Group>
          <Text size="xs" c="dimmed" mt={2}>
            From {member}’s agent <bdi>{client}</bdi>, <Time at={createdAt} />. Expires <Time at={expiresAt} />.
          </Text>
        </div>
        <Prose text={why} />
        {canChange ? (
          <Loaded query={detail}>
            {(shown) => (
              <>
                <WhatRuns {...shown} />
                <Decisions approval={approval} position={position} />
              </>
            )}
          </Loaded>
        ) : (
          <>
            <Block>{summary}</Block>
            <Text c="dimmed">A member or an owner can decide this.</Text>
          </>
        )}
      </Stack>
    </Paper>
  );
}
