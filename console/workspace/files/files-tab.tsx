import { Anchor, Breadcrumbs, Button, FileButton, Group, Paper, Stack, Text } from '@mantine/core';
import { IconDownload, IconFile, IconFileSymlink, IconFolder, IconFolderFilled, IconUpload } from '@tabler/icons-react';
import { type ReactNode, useMemo, useRef } from 'react';
import { Link } from 'wouter';
import { useChoices } from '../../api/address.ts';

import { useSession } from '../../api/session.ts';
import type { Listing } from '../../api/types.ts';
import { bytes, visible } from '../../components/format.ts';
import { Empty } from '../../components/states.tsx';
import { Mono } from '../../components/text.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import { LoadedLive, useLivePages } from '../live-pages.tsx';
import { droppedItems, type Item, itemOf } from './dropped.ts';
import { FileView } from './file-view.tsx';
import { fileUrl, useUpload } from './upload.tsx';

type Entry = Listing['entries'][number];

const ICONS = { directory: IconFolderFilled, file: IconFile, symlink: IconFileSymlink, other: IconFile };
const foldersFirst = (a: Entry, b: Entry): number => Number(b.type === 'directory') - Number(a.type === 'directory');

function EntryRow({ entry: { path, type, size, target } }: { entry: Entry }): ReactNode {
  const { linkTo } = useChoices();
  const Picture = ICONS[type];
  const isFolder = type === 'directory';
  return (
    <Link href={linkTo(isFolder ? { folder: path } : { file: path })} className="row-button line-below">
      <Group wrap="nowrap" gap="sm" h={20}>
        <Picture size={18} stroke={1.6} color={`var(--mantine-color-${isFolder ? 'anchor' : 'dimmed'})`} />
        <Mono truncate flex={1}>{`${path.split('/').at(-1)}${target ? ` → ${target}` : ''}`}</Mono>
        <Text size="xs" c="dimmed">
          {type === 'file' && bytes(size)}
        </Text>
      </Group>
    </Link>
  );
}

function Folder({ workspace, path }: { workspace: string; path: string }): ReactNode {
  const { canChange } = useSession();
  const pages = useLivePages('/api/workspaces/:workspace/folder', { workspace, path }, ({ nextOffset: offset }) =>
    offset === undefined ? undefined : { offset },
  );
  // Within each page, so that rows do not move as more are read.
  const entries = useMemo(() => pages.data?.flatMap((page) => page.entries.toSorted(foldersFirst)) ?? [], [pages.data]);
  return (
    <LoadedLive pages={pages}>
      {() =>
        entries.length === 0 ? (
          <Empty icon={IconFolder} title="This folder is empty">
            {canChange && 'Drop files or folders here to upload them.'}
          </Empty>
        ) : (
          <Paper style={{ overflow: 'hidden' }}>
            <VirtualList
              label="Folder"
              count={entries.length}
              rowHeight={41}
              maxHeight="max(20rem, 100dvh - 17rem)"
              row={(index) => <EntryRow entry={entries[index] as Entry} />}
              onEnd={pages.more}
            />
          </Paper>
        )
      }
    </LoadedLive>
  );
}

function Trail({ workspace, path }: { workspace: string; path: string }): ReactNode {
  const { linkTo } = useChoices();
  const names = path.split('/').filter((name) => name !== '.');
  const steps = [
    { name: workspace, folder: '' },
    ...names.map((name, index) => ({ name, folder: names.slice(0, index + 1).join('/') })),
  ];
  return (
    <Breadcrumbs
      separatorMargin={6}
      flex="1 1 auto"
      role="navigation"
      aria-label="Path"
      styles={{ breadcrumb: { whiteSpace: 'normal', lineHeight: 1.5 } }}
    >
      {steps.map(({ name, folder }, index) =>
        index === names.length ? (
          <Text key={folder} fw={600}>
            {visible(name)}
          </Text>
        ) : (
          <Anchor key={folder} component={Link} href={linkTo({ folder })} size="sm">
            {visible(name)}
          </Anchor>
        ),
      )}
    </Breadcrumbs>
  );
}

function Picker({ isFolder, onPicked }: { isFolder?: boolean; onPicked(items: Item[]): unknown }): ReactNode {
  const reset = useRef<() => void>(null);
  function picked(files: File[]): void {
    onPicked(files.map(itemOf));
    reset.current?.();
  }
  return (
    <FileButton
      multiple
      onChange={picked}
      resetRef={reset}
      inputProps={isFolder ? ({ webkitdirectory: '' } as object) : undefined}
    >
      {(props) => (
        <Button {...props} size="xs" variant={isFolder ? 'default' : 'filled'} leftSection={<IconUpload size={14} />}>
          {isFolder ? 'Upload a folder' : 'Upload'}
        </Button>
      )}
    </FileButton>
  );
}

export function FilesTab({ workspace }: { workspace: string }): ReactNode {
  const { chosen } = useChoices();
  const file = chosen.get('file');
  const path = file || chosen.get('folder') || '.';
  const upload = useUpload({ workspace, folder: path });
  const mayUpload = useSession().canChange && !file;

  return (
    <Stack
      gap="sm"
      mih="50dvh"
      onDragOver={(event) => mayUpload && event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        if (mayUpload) void droppedItems(event.dataTransfer).then(upload);
      }}
    >
      <Group gap="xs">
        <Trail workspace={workspace} path={path} />
        <Button
          component="a"
          href={fileUrl(workspace, path)}
          download
          title={file ? undefined : 'This folder, as a .tar.gz'}
          size="xs"
          variant="default"
          leftSection={<IconDownload size={14} />}
        >
          Download
        </Button>
        {mayUpload && (
          <>
            <Picker isFolder onPicked={upload} />
            <Picker onPicked={upload} />
          </>
        )}
      </Group>
      {file ? (
        <FileView key={path} workspace={workspace} path={path} />
      ) : (
        <Folder key={path} workspace={workspace} path={path} />
      )}
    </Stack>
  );
}
