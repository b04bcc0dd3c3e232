import { Button, Group, Progress, Stack, Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { REFRESHED } from '../../api/queries.ts';
import { api, errorOf, route, unreachable, withQuery } from '../../api/request.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { count, visible } from '../../components/format.ts';
import { Block } from '../../components/text.tsx';
import type { Item } from './dropped.ts';

const NAMED_IN_A_QUESTION = 10;

interface Place {
  workspace: string;
  folder: string;
}

export function fileUrl(workspace: string, path: string): string {
  return withQuery(route`/api/workspaces/${workspace}/file`, { path });
}

/** By XMLHttpRequest, because `fetch` does not tell how much it has sent. */
function put(url: string, file: File, signal: AbortSignal, onProgress: (share: number) => void): Promise<void> {
  const request = new XMLHttpRequest();
  const abort = (): void => request.abort();
  signal.addEventListener('abort', abort);
  return new Promise<void>((resolve, reject) => {
    request.open('PUT', url);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => (request.status < 300 ? resolve() : reject(errorOf(request.status, request.response)));
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    request.send(file);
  }).finally(() => signal.removeEventListener('abort', abort));
}

function report(uploaded: number, problems: string[], isCancelled: boolean): void {
  const outcome = `${isCancelled ? 'Cancelled after' : 'Uploaded'} ${count(uploaded, 'file')}`;
  if (problems.length === 0) {
    notifications.show({ color: isCancelled ? 'gray' : 'teal', message: outcome });
    return;
  }
  openDialog(
    `${count(problems.length, 'file')} could not be uploaded`,
    <Stack>
      <Text>{outcome}.</Text>
      <Block>{problems.join('\n')}</Block>
    </Stack>,
    'lg',
  );
}

/** One failure does not keep the other files from being sent. */
async function putAll({ workspace, folder }: Place, items: Item[]): Promise<void> {
  const cancellation = new AbortController();
  const { signal } = cancellation;
  const id = notifications.show({ message: 'Uploading', autoClose: false, withCloseButton: false });
  const progress = (name: string, done: number): ReactNode => (
    <Stack gap={6}>
      <Group justify="space-between" wrap="nowrap">
        <Text truncate>Uploading {visible(name)}</Text>
        <Button size="compact-xs" variant="default" flex="none" onClick={() => cancellation.abort()}>
          Cancel
        </Button>
      </Group>
      <Progress value={(100 * done) / items.length} aria-label="Uploaded" />
    </Stack>
  );
  const problems: string[] = [];
  let uploaded = 0;
  for (const [index, { path: name, read }] of items.entries()) {
    const path = `${folder}/${name}`;
    const show = (share: number): void => void notifications.update({ id, message: progress(name, index + share) });
    show(0);
    try {
      if (read) await put(fileUrl(workspace, path), await read(), signal, show);
      else await api('POST', '/api/workspaces/:workspace/folder', { workspace, path });
      if (read) uploaded++;
    } catch (error) {
      if (!signal.aborted) problems.push(`${name}: ${(error as Error).message}`);
    }
    if (signal.aborted) break;
  }
  notifications.hide(id);
  report(uploaded, problems, signal.aborted);
}

/** The files that are there already. Nothing is asked about what lies in a folder that is new. */
async function takenAmong({ workspace, folder }: Place, items: Item[]): Promise<string[]> {
  const known = new Map<string, boolean>();
  async function exists(path: string): Promise<boolean> {
    const parent = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    if (parent && !(await exists(parent))) return false;
    if (!known.has(path))
      known.set(path, (await fetch(fileUrl(workspace, `${folder}/${path}`), { method: 'HEAD' })).ok);
    return known.get(path) === true;
  }
  const taken: string[] = [];
  for (const { path, read } of items) if (read && (await exists(path))) taken.push(path);
  return taken;
}

/** Uploads into a folder, and asks first if that would replace anything. Uploads may overlap. */
export function useUpload(place: Place): (items: Item[]) => Promise<void> {
  const client = useQueryClient();
  return async (items) => {
    if (items.length === 0) return;
    const upload = (): void =>
      void putAll(place, items).then(() => client.invalidateQueries({ queryKey: [REFRESHED] }));
    const taken = await takenAmong(place, items).catch(() => undefined);
    if (!taken)
      return report(
        0,
        items.map(({ path }) => `${path}: ${unreachable().message}`),
        false,
      );
    if (taken.length === 0) return upload();
    const names = visible(taken.slice(0, NAMED_IN_A_QUESTION).join(', '));
    const more = taken.length > NAMED_IN_A_QUESTION ? ` and ${taken.length - NAMED_IN_A_QUESTION} more` : '';
    confirm(`Replace ${count(taken.length, 'file')}?`, `This folder already has ${names}${more}.`, {
      submit: 'Replace',
      act: async () => upload(),
    });
  };
}
