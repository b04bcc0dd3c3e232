import { Button } from '@mantine/core';
import { IconMapQuestion } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Page } from '../components/layout.tsx';
import { Empty } from '../components/states.tsx';

export function Nowhere({ title, children }: { title: string; children?: string }): ReactNode {
  const home = (
    <Button component={Link} href="/workspaces" variant="default">
      Go to the workspaces
    </Button>
  );
  return (
    <Page title="Not available">
      <Empty icon={IconMapQuestion} title={title} action={home}>
        {children}
      </Empty>
    </Page>
  );
}
