import { z } from 'zod';
import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import { LINK_KINDS, TransferLinks } from './links.ts';
import { registerTransferRoutes } from './routes.ts';
import { transferTools } from './tools.ts';

export function transferFeature(core: Core): Feature {
  const { workspaces, addresses } = core;
  const links = new TransferLinks(core);
  return {
    tools: transferTools(links, addresses),
    routes: (app) => registerTransferRoutes(app, core, links),
    endpoints: [
      endpoint({
        method: 'GET',
        path: '/api/workspaces/:workspace/links',
        access: 'viewer',
        summary: 'List the live download and upload links',
        input: { workspace: z.string() },
        output: z.object({
          links: z.array(
            z.object({ id: z.string(), kind: z.enum(LINK_KINDS), path: z.string(), expiresAt: z.string() }),
          ),
        }),
        handle: ({ workspace }, { member }) => ({
          links: links
            .list(workspaces.get(member, workspace).id)
            .map((link) => ({ ...link, expiresAt: new Date(link.expiresAt).toISOString() })),
        }),
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/workspaces/:workspace/links/:id',
        access: 'member',
        summary: 'Withdraw a download or upload link',
        input: { workspace: z.string(), id: z.string() },
        output: z.object({}),
        handle({ workspace, id }, { member }) {
          links.withdraw(workspaces.getToChange(member, workspace).id, id);
          return {};
        },
      }),
    ],
  };
}
