import { Image, Paper, Text } from '@mantine/core';
import { IconFile, IconFileUnknown } from '@tabler/icons-react';
import { type ReactNode, useMemo } from 'react';
import { Redirect } from 'wouter';
import { useChoices } from '../../api/address.ts';

import type { ApiError } from '../../api/request.ts';
import { CodeView } from '../../components/code-view.tsx';
import { bytes, count } from '../../components/format.ts';
import { textLines } from '../../components/lines.ts';
import { Empty } from '../../components/states.tsx';
import { LoadedLive, useLivePages } from '../live-pages.tsx';

interface Props {
  workspace: string;
  path: string;
}

/** Not SVG, which is shown as its source. */
const PICTURE = /\.(png|jpe?g|webp|gif)$/i;

function Picture({ workspace, path }: Props): ReactNode {
  const pages = useLivePages('/api/workspaces/:workspace/file/image', { workspace, path });
  return (
    <LoadedLive pages={pages}>
      {([image]) =>
        image && (
          <>
            <Paper p="md">
              <Image
                src={`data:${image.mimeType};base64,${image.base64}`}
                alt={path}
                w="auto"
                mx="auto"
                maw="100%"
                mah="65dvh"
                fit="contain"
                radius={0}
              />
            </Paper>
            <Text size="xs" c="dimmed">
              {image.originalWidth} × {image.originalHeight} pixels
            </Text>
          </>
        )
      }
    </LoadedLive>
  );
}

function TextFile({ workspace, path }: Props): ReactNode {
  const { linkTo } = useChoices();
  const pages = useLivePages('/api/workspaces/:workspace/file/text', { workspace, path }, ({ nextLine, nextColumn }) =>
    nextLine === undefined ? undefined : { line: nextLine, column: nextColumn },
  );
  const lines = useMemo(() => textLines(pages.data?.map(({ text }) => text).join('') ?? ''), [pages.data]);
  const code = (pages.error as ApiError | null)?.code;
  // A link says only now what it leads to.
  if (code === 'E_IS_DIRECTORY') return <Redirect replace to={linkTo({ folder: path })} />;
  if (code === 'E_BINARY' || code === 'E_ENCODING') {
    return (
      <Empty icon={IconFileUnknown} title="This file cannot be shown as text">
        Download it to open it in another program.
      </Empty>
    );
  }
  return (
    <LoadedLive pages={pages}>
      {([first]) =>
        !first?.size ? (
          <Empty icon={IconFile} title="This file is empty" />
        ) : (
          <>
            <Paper py={6} style={{ overflow: 'hidden' }}>
              <CodeView label="File" lines={lines} maxHeight="max(20rem, 100dvh - 19rem)" onEnd={pages.more} />
            </Paper>
            <Text size="xs" c="dimmed">
              {[bytes(first.size), first.totalLines && count(first.totalLines, 'line'), first.encoding]
                .filter(Boolean)
                .join(' · ')}
            </Text>
          </>
        )
      }
    </LoadedLive>
  );
}

export function FileView(file: Props): ReactNode {
  return PICTURE.test(file.path) ? <Picture {...file} /> : <TextFile {...file} />;
}
