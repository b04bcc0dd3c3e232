import { z } from 'zod';
import { fileOperations, scaledImage } from '../../../sandbox-image/protocol/files.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { wholeNumber } from '../../lib/settings/values.ts';

const workspace = z.string();
const path = z.string().min(1).max(4096);

const listing = fileOperations['files.list'].output.pick({ path: true, entries: true, nextOffset: true });

const textPage = fileOperations['files.readText'].output;

interface Dependencies {
  guard: Guard;
}

/** Endpoints for viewing files. Whole files go in and out through `/api/workspaces/:workspace/file`. */
export const fileEndpoints = defineEndpoints(({ guard }: Dependencies) => {
  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/folder',
      access: 'viewer',
      summary: 'List a folder, a page at a time',
      input: { workspace, path: path.default('.'), offset: wholeNumber(0).default(0) },
      output: listing,
      handle: ({ workspace: name, ...page }, { member }) =>
        guard.workspaceToView(member, name).call('files.list', { ...page, depth: 1, includeHidden: true, ignore: [] }),
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/file/text',
      access: 'viewer',
      summary: 'Read a page of a text file, with secrets masked. `nextLine` and `nextColumn` lead to the next',
      input: { workspace, path, line: wholeNumber(1).optional(), column: wholeNumber(1).optional() },
      output: textPage,
      handle: ({ workspace: name, path, line, column }, { member }) =>
        guard.workspaceToView(member, name).call('files.readText', { path, startLine: line, startColumn: column }),
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/file/image',
      access: 'viewer',
      summary: 'Read a picture, scaled down if it is large',
      input: { workspace, path },
      output: scaledImage,
      handle: ({ workspace: name, path }, { member }) =>
        guard.workspaceToView(member, name).call('files.readImage', { path }),
    }),
  ];
});
