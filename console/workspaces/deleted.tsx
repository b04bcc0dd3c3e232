import { Badge, Button, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import type { DeletedView } from '../api/types.ts';
import { confirm, DialogForm, openDialog, textOf } from '../components/dialogs.tsx';
import { Row, Rows, Section } from '../components/layout.tsx';
import { Time } from '../components/time.tsx';

function recover({ id, name }: DeletedView): void {
  openDialog(
    `Recover ${name}`,
    <DialogForm
      submit="Recover"
      act={(fields) =>
        api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: id, name: textOf(fields, 'name') })
      }
      done="Recovered, with its files"
    >
      <TextInput name="name" label="Name" defaultValue={name} required data-autofocus />
    </DialogForm>,
  );
}

function purge({ id, name }: DeletedView): void {
  confirm(`Remove ${name} for good?`, 'Its files and checkpoints are erased. This cannot be undone.', {
    submit: 'Remove for good',
    act: () => api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: id }),
    done: `Removed ${name}`,
  });
}

export function DeletedWorkspaces(): ReactNode {
  const { data } = useApi('/api/deleted-workspaces', {}, { refetchInterval: 10_000 });
  if (!data?.workspaces.length) return null;
  return (
    <Section title="Recently deleted">
      <Rows>
        {data.workspaces.map((each) => (
          <Row
            key={each.id}
            title={each.name}
            badges={each.status === 'expired' && <Badge color="gray">Expired</Badge>}
            detail={
              <>
                Gone <Time at={each.deletedAt} />. Its files will be erased <Time at={each.recoverableUntil} />.
              </>
            }
          >
            {each.canManage && (
              <>
                <Button size="xs" variant="default" onClick={() => recover(each)}>
                  Recover
                </Button>
                <Button size="xs" variant="subtle" color="red" onClick={() => purge(each)}>
                  Remove for good
                </Button>
              </>
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
