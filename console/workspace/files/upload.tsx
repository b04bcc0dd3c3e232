import { Progress, Stack, Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import type { ReactNode } from 'react';
import { useAction } from '../../api/queries.ts';
import { errorOf, route, unreachable, withQuery } from '../../api/request.ts';
import { confirm } from '../../components/dialogs.tsx';
import { count, visible } from '../../components/format.ts';

export function fileUrl(workspace: string, path: string): string {
  return withQuery(route`/api/workspaces/${workspace}/file`, { path });
}

/** By XMLHttpRequest, because `fetch` does not tell how much it has sent. */
function put(url: string, file: File, onProgress: (percent: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('PUT', url);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress((100 * loaded) / total);
    request.onload = () => (request.status < 300 ? resolve() : reject(errorOf(request.status, request.response)));
    request.onerror = () => reject(unreachable());
    request.send(file);
  });
}

async function putAll(urlOf: (file: File) => string, files: File[]): Promise<string> {
  for (const file of files) {
    const message = (percent: number): ReactNode => (
      <Stack gap={6}>
        <Text truncate>Uploading {file.name}</Text>
        <Progress value={percent} aria-label="Uploaded" />
      </Stack>
    );
    const id = notifications.show({ message: message(0), autoClose: false, withCloseButton: false });
    try {
      await put(urlOf(file), file, (percent) => notifications.update({ id, message: message(percent) }));
    } catch (error) {
      throw new Error(`${file.name}: ${(error as Error).message}`);
    } finally {
      notifications.hide(id);
    }
  }
  return `Uploaded ${count(files.length, 'file')}`;
}

/** Uploads into a folder, and asks first if that would replace anything. */
export function useUpload(workspace: string, folder: string): (files: File[]) => void {
  const urlOf = ({ name }: File): string => fileUrl(workspace, `${folder}/${name}`);
  const upload = useAction((files: File[]) => putAll(urlOf, files), { done: (message) => message });
  const check = useAction(async (files: File[]) => {
    const taken: string[] = [];
    for (const file of files) if ((await fetch(urlOf(file), { method: 'HEAD' })).ok) taken.push(visible(file.name));
    if (taken.length === 0) return upload.mutate(files);
    confirm(`Replace ${count(taken.length, 'file')}?`, `This folder already has ${taken.join(', ')}.`, {
      submit: 'Replace',
      act: async () => upload.mutate(files),
    });
  });
  return (files) => void (files.length > 0 && check.mutate(files));
}
