import type { FastifyInstance } from 'fastify';

import type { Guard } from '../../kernel/access/guard.ts';
import { downloadHeaders } from '../../kernel/http/download-headers.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

export const LARGEST_PAGE_BYTES = 1024 * 1024;
/** More than a kept log has, so that a process which prints faster than it is read cannot hold the download open. */
const MAX_PAGES = 8;

interface Dependencies {
  masking: Masking;
  guard: Guard;
}

async function readLog(workspace: Workspace, id: string): Promise<{ id: string; text: string }> {
  let text = '';
  for (let count = 1, cursor = 0; ; count++) {
    const page = await workspace.call('processes.read', { id, cursor, maxBytes: LARGEST_PAGE_BYTES, screen: false });
    text += page.redrawsLine ? `\n${page.output}` : page.output;
    cursor = page.cursor;
    if (page.remainingBytes === 0) return { id: page.id, text };
    if (count === MAX_PAGES || text.length > MAX_PAGES * LARGEST_PAGE_BYTES)
      return { id: page.id, text: `${text}\n[… ${page.remainingBytes} more bytes came during the download …]\n` };
  }
}

export function registerLogRoute(app: FastifyInstance, { guard, masking }: Dependencies): void {
  const openapi = { summary: "Download all that is kept of a process's output, as plain text", produces: '*/*' };
  app.get<{ Params: { workspace: string; id: string } }>(
    '/api/workspaces/:workspace/processes/:id/log',
    { config: { access: 'viewer', openapi }, exposeHeadRoute: false },
    async ({ member, params: { workspace, id } }, reply) => {
      const subject = guard.workspaceToView(member, workspace);
      const log = await readLog(subject, id);
      // It is sent as one text, because the gate hides keys from viewers in texts and not in streams.
      return reply.headers(downloadHeaders(`${subject.name}-${log.id}.log`)).send(masking.text(log.text));
    },
  );
}
