import { Button, Group, Stack, Text } from '@mantine/core';
import { IconBrandVscode } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { SANDBOX } from '../../sandbox-image/protocol/layout.ts';
import { openDialog } from '../components/dialogs.tsx';
import { Copyable } from '../components/text.tsx';

function EditorSteps({ workspace }: { workspace: string }): ReactNode {
  const { origin } = location;
  const host = `${workspace}.berth`;
  const link = (scheme: string): string => `${scheme}://vscode-remote/ssh-remote+${host}${SANDBOX.files}`;
  return (
    <Stack>
      <Text>The editor connects over SSH, through this address. Once on each machine, run:</Text>
      <Copyable
        label="Set-up commands"
        value={[`npm install --global ${origin}/client.tgz`, `berth login ${origin}`, 'berth ssh-config'].join('\n')}
      />
      <Text size="sm" c="dimmed">
        A remote editor trusts the workspace: code in it can reach your machine through the editor. Any other program
        that speaks SSH finds it as {host}.
      </Text>
      <Group justify="flex-end" gap="xs">
        <Button component="a" variant="default" href={link('cursor')}>
          Open Cursor
        </Button>
        <Button component="a" href={link('vscode')} data-autofocus>
          Open VS Code
        </Button>
      </Group>
    </Stack>
  );
}

/** A dialog comes first, because without the set-up the editor's own error says nothing of use. */
export function OpenInEditor({ workspace }: { workspace: string }): ReactNode {
  return (
    <Button
      variant="default"
      visibleFrom="sm"
      leftSection={<IconBrandVscode size={16} />}
      onClick={() => openDialog(`Open ${workspace} in your editor`, <EditorSteps workspace={workspace} />, 'lg')}
    >
      Open in VS Code
    </Button>
  );
}
