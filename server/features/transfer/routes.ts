import { posix } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditEvent } from '../../kernel/audit/entry.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { html, sendPage } from '../../kernel/http/page.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { sendDownload } from './download.ts';
import { logDownload } from './download-log.ts';
import type { LiveLink, TransferLinks } from './links.ts';
import type { TransferSettings } from './settings.ts';
import { receiveUpload, type Uploaded } from './upload.ts';
import { uploadPage } from './upload-page.ts';

type ByLink = FastifyRequest<{ Params: { secret: string; '*'?: string } }>;
type ByMember = FastifyRequest<{ Params: { workspace: string }; Querystring: { path?: unknown } }>;

interface Transfer {
  workspace: Workspace;
  path: string;
  who: Pick<AuditEvent, 'member' | 'token' | 'tokenId' | 'detail'>;
  link?: LiveLink;
}

const PUBLIC = { config: { access: 'public' } } as const;
const FILE_ROUTE = '/api/workspaces/:workspace/file';
const FILE_QUERY = { path: z.string().describe('A path in the workspace.') };
const UPLOAD = { consumes: 'application/octet-stream', produces: 'application/json' };

interface Dependencies {
  settings: TransferSettings;
  audit: AuditLog;
  guard: Guard;
}

/** Files go in and out by a file link, or by the API for a member. */
export function registerTransferRoutes(
  app: FastifyInstance,
  { audit, settings, guard }: Dependencies,
  links: TransferLinks,
): void {
  // The body is the file's content, whatever its content type says.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));

  const entryFor = (event: string, request: FastifyRequest, { workspace, path, who }: Transfer): AuditEvent => ({
    event,
    ...who,
    address: request.ip,
    workspace: workspace.name,
    input: { path: path.slice(0, 1000) },
  });

  /** A transfer is cut when its link ends, or its member loses the workspace. The gate watches a member's credential. */
  function watch({ member }: FastifyRequest, reply: FastifyReply, { link, workspace }: Transfer): void {
    const isAuthorized = (): boolean => (link ? links.mayContinue(link) : guard.isVisibleTo(member, workspace));
    guard.watchConnection(reply.raw, { isAuthorized });
  }

  function download(request: FastifyRequest, reply: FastifyReply, transfer: Transfer): Promise<FastifyReply> {
    watch(request, reply, transfer);
    const send = (): Promise<FastifyReply> => sendDownload(request, reply, transfer.workspace, transfer.path);
    if (request.method === 'HEAD') return send();
    return logDownload(audit, entryFor('file.download', request, transfer), reply.raw, send);
  }

  async function upload(request: FastifyRequest, reply: FastifyReply, transfer: Transfer): Promise<Uploaded> {
    const entry = entryFor('file.upload', request, transfer);
    const { workspace, path, link } = transfer;
    let hasStarted = false;
    watch(request, reply, transfer);
    try {
      if (link) guard.requireUnpaused(workspace);
      await guard.requireRoom(workspace);
      audit.append({ ...entry, event: 'file.upload.started' });
      hasStarted = true;
      const uploaded = await receiveUpload(request.raw, workspace, path, settings.BERTH_UPLOAD_MB);
      audit.record({ ...entry, outcome: 'ok' });
      return uploaded;
    } catch (error) {
      audit[hasStarted ? 'recordEnd' : 'record']({ ...entry, outcome: (error as BerthError).code });
      // The connection is closed, because the rest of the body will not be read.
      reply.header('connection', 'close');
      throw error;
    }
  }

  /** An invalid file link gets a page and not JSON, because a person may have followed it. */
  function forPeople(serve: (request: ByLink, reply: FastifyReply) => unknown): typeof serve {
    return async (request, reply) => {
      try {
        return await serve(request, reply);
      } catch (error) {
        if (!(error instanceof BerthError && error.code === 'E_NOT_FOUND')) throw error;
        return sendPage(reply, { title: 'Nothing is here', body: html`<p>${error.message}</p>` }, 404);
      }
    };
  }

  app.route({
    config: { access: 'public', openapi: { summary: 'Download by a link from share_file', produces: '*/*' } },
    method: ['GET', 'HEAD'],
    url: '/files/:secret/*',
    handler: forPeople((request, reply) =>
      download(request, reply, transferOf(links.find(request.params.secret, 'download'))),
    ),
  });
  app.get(
    '/upload/:secret',
    PUBLIC,
    forPeople(({ params }, reply) => sendPage(reply, uploadPage(links.find(params.secret, 'upload', 'drop')))),
  );
  for (const [url, target] of Object.entries({ '/upload/:secret': 'one file', '/upload/:secret/*': 'a folder' })) {
    const openapi = { summary: `Upload by a link from request_upload for ${target}`, ...UPLOAD };
    app.put(url, { config: { access: 'public', openapi } }, async (request: ByLink, reply) => {
      const link = links.find(request.params.secret, 'upload', 'drop');
      const path = link.kind === 'drop' ? posix.join(link.path, fileName(request.params['*'])) : link.path;
      return upload(request, reply, { ...transferOf(link), path });
    });
  }

  app.route({
    method: ['GET', 'HEAD'],
    url: FILE_ROUTE,
    config: {
      access: 'viewer',
      openapi: { summary: 'Download a file, or a folder as an archive', query: FILE_QUERY, produces: '*/*' },
    },
    handler: async (request: ByMember, reply) =>
      download(
        request,
        reply,
        memberTransfer(request, guard.workspaceToView(request.member, request.params.workspace)),
      ),
  });
  const openapi = { summary: 'Upload a file', query: FILE_QUERY, ...UPLOAD };
  app.put(FILE_ROUTE, { config: { access: 'member', openapi } }, async (request: ByMember, reply) =>
    upload(request, reply, memberTransfer(request, guard.workspaceToChange(request.member, request.params.workspace))),
  );
}

function transferOf(link: LiveLink): Transfer {
  const { id, workspace, path, caller } = link;
  return {
    link,
    workspace,
    path,
    who: { member: caller.member.name, token: caller.name, tokenId: caller.id, detail: `by ${id}` },
  };
}

function memberTransfer({ member, query: { path } }: ByMember, workspace: Workspace): Transfer {
  if (typeof path === 'string' && path && path.length <= 4096) return { workspace, path, who: { member: member.name } };
  throw new BerthError('E_INVALID_ARGUMENT', 'Name one file of the workspace, as in ?path=notes.txt');
}

function fileName(name = ''): string {
  if (!/^\.{0,2}$|[/\p{Cc}]/u.test(name) && Buffer.byteLength(name) <= 255) return name;
  throw new BerthError(
    'E_INVALID_PATH',
    "End the address with the file's name: no slash, and 255 bytes at most. `curl -T file` adds it.",
  );
}
