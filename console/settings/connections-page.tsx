import { Button } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { Fragment, type ReactNode } from 'react';
import { useSession } from '../api/session.ts';
import { openDialog } from '../components/dialogs.tsx';
import { Page, Rows } from '../components/layout.tsx';
import { Loaded, type LoadedProps } from '../components/states.tsx';

interface Connection {
  name: string;
  member: string;
  mine: boolean;
}

interface ConnectionsPageProps<Each> {
  title: string;
  about: string;
  list: LoadedProps<{ connections: Each[] }>['query'];
  formTitle: string;
  /** The form for a new one, given the names that this member already uses. */
  form(taken: string[]): ReactNode;
  row(connection: Each): ReactNode;
  empty: ReactNode;
  children?: ReactNode;
}

/** Members' connections to one outside service. */
export function ConnectionsPage<Each extends Connection>(props: ConnectionsPageProps<Each>): ReactNode {
  const { title, about, list, formTitle, form, row, empty, children } = props;
  const taken = list.data?.connections.filter(({ mine }) => mine).map(({ name }) => name) ?? [];
  const action = useSession().canChange && (
    <Button leftSection={<IconPlus size={16} />} onClick={() => openDialog(formTitle, form(taken))}>
      New connection
    </Button>
  );
  return (
    <Page title={title} about={about} actions={action}>
      <Loaded query={list}>
        {({ connections }) =>
          connections.length === 0 ? (
            empty
          ) : (
            <Rows>
              {connections.map((each) => (
                <Fragment key={`${each.member}/${each.name}`}>{row(each)}</Fragment>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {children}
    </Page>
  );
}
