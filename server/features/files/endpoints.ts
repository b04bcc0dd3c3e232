import { z } from 'zod';
import { fileOperations, scaledImage } from '../../../sandbox-image/protocol/files.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import { requireAwake, wakeInput } from '../../kernel/workspaces/awake.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { wholeNumber } from '../../lib/settings/values.ts';

const workspace = z.string();
const path = z.string().min(1).max(4096);

const listing = fileOperations['files.list'].output.pick({ path: true, entries: true, nextOffset: true });

const textPage = fileOperations['files.readText'].output;

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

/** Endpoints for viewing files. Whole files go in and out through `/api/workspaces/:workspace/file`. */
export const fileEndpoints = defineEndpoints(({ workspaces, guard }: Dependencies) => {
  async function toRead(member: Member, name: string, wake: boolean): Promise<Workspace> {
    const subject = guard.workspaceToView(member, name);
    if (!wake) await requireAwake(workspaces, subject);
    return subject;
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/folder',
      access: 'viewer',
      summary: 'List a folder, a page at a time',
      input: { workspace, path: path.default('.'), offset: wholeNumber(0).default(0), ...wakeInput },
      output: listing,
      handle: async ({ workspace: name, wake, ...page }, { member }) =>
        (await toRead(member, name, wake)).call('files.list', { ...page, depth: 1, includeHidden: true, ignore: [] }),
    }),
    endpoint({
      method: 'POST',
      path: '/api/workspaces/:workspace/folder',
      access: 'member',
      summary: 'Make a folder and its parents',
      input: { workspace, path },
      output: fileOperations['files.createDirectory'].output,
      handle: ({ workspace: name, path }, { member }) =>
        guard.workspaceToChange(member, name).call('files.createDirectory', { path }),
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/file/text',
      access: 'viewer',
      summary: 'Read a page of a text file, with secrets masked. `nextLine` and `nextColumn` lead to the next',
      input: { workspace, path, line: wholeNumber(1).optional(), column: wholeNumber(1).optional(), ...wakeInput },
      output: textPage,
      handle: async ({ workspace: name, wake, path, line, column }, { member }) =>
        (await toRead(member, name, wake)).call('files.readText', { path, startLine: line, startColumn: column }),
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/file/image',
      access: 'viewer',
      summary: 'Read a picture, scaled down if it is large',
      input: { workspace, path, ...wakeInput },
      output: scaledImage,
      handle: async ({ workspace: name, wake, path }, { member }) =>
        (await toRead(member, name, wake)).call('files.readImage', { path }),
    }),
  ];
});
