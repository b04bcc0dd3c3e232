import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import { path, pathSubject } from '../../kernel/tools/arguments.ts';
import { ADDS, CHANGES, defineTools, type WorkspaceToolContext, workspaceTool } from '../../kernel/tools/tool.ts';
import { describeExisting, downloadName } from './download.ts';
import type { LinkKind, TransferLinks } from './links.ts';

const DEFAULT_TTL_MINUTES = 60;
const input = {
  path,
  ttl_minutes: z
    .number()
    .positive()
    .max(7 * 24 * 60)
    .optional(),
};

export const transferTools = defineTools((links: TransferLinks, addresses: Addresses) => {
  function issue(
    { caller, workspace }: WorkspaceToolContext,
    kind: LinkKind,
    path: string,
    ttlMinutes: number = DEFAULT_TTL_MINUTES,
  ): { secret: string; expiresAt: string } {
    const expiresAt = Math.round(Date.now() + ttlMinutes * 60_000);
    const secret = links.create({ kind, path, expiresAt, workspaceId: workspace.id, callerId: caller.id });
    return { secret, expiresAt: new Date(expiresAt).toISOString() };
  }

  return [
    workspaceTool({
      name: 'share_file',
      title: 'Share file',
      group: 'files',
      description: 'Makes a download link (60 min by default) for anyone who has it. A folder comes as .tar.gz.',
      annotations: { ...ADDS, openWorldHint: true },
      noteworthy: true,
      input,
      subjects: pathSubject,
      async run({ path, ttl_minutes }, context) {
        if (context.isHidden) {
          const { pathsInDownload } = await import('./download-contents.ts');
          for await (const each of pathsInDownload(context.workspace, path, context.signal))
            await context.requirePaths?.([each]);
        }
        const entry = await describeExisting(context.workspace, path);
        const { secret, expiresAt } = issue(context, 'download', entry.path, ttl_minutes);
        const name = encodeURIComponent(downloadName(context.workspace, entry));
        return { url: `${addresses.publicUrl}/files/${secret}/${name}`, expiresAt, path: entry.path };
      },
      render: ({ url, expiresAt, path }) =>
        `${url}\nIt downloads ${path}, as it is at that moment, until ${expiresAt}.`,
    }),
    workspaceTool({
      name: 'request_upload',
      title: 'Request upload',
      group: 'files',
      description:
        'Makes an upload page (60 min by default) that also takes a PUT. A path ending in / takes many files.',
      annotations: { ...CHANGES, openWorldHint: true },
      noteworthy: true,
      fillsDisk: true,
      input,
      subjects: pathSubject,
      async run({ path, ttl_minutes }, context) {
        const entry = await context.workspace.call('transfer.describe', { path });
        if (entry.kind === 'file' && path.endsWith('/')) {
          throw new BerthError('E_NOT_A_DIRECTORY', `${entry.path} is a file. Leave out the slash to replace it.`);
        }
        const isFolder = entry.kind === 'folder' || path.endsWith('/');
        const { secret, expiresAt } = issue(context, isFolder ? 'drop' : 'upload', entry.path, ttl_minutes);
        return {
          url: `${addresses.publicUrl}/upload/${secret}${isFolder ? '/' : ''}`,
          expiresAt,
          path: entry.path,
          isFolder,
        };
      },
      render: ({ url, expiresAt, path, isFolder }) =>
        `${url}\nUntil ${expiresAt}, ${isFolder ? 'files sent there go into' : 'a file sent there is saved as'} ${path}. A browser or \`curl -T\` sends one.`,
    }),
  ];
});
