import { z } from 'zod';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import type { Database } from '../../kernel/store/database.ts';
import { LINK_KINDS, TransferLinks } from './links.ts';
import { registerTransferRoutes } from './routes.ts';
import type { TransferSettings } from './settings.ts';
import { transferTools } from './tools.ts';

interface Dependencies {
  settings: TransferSettings;
  database: Database;
  audit: AuditLog;
  addresses: Addresses;
  guard: Guard;
  events: Events;
}

export const transferFeature = defineFeature((deps: Dependencies) => {
  const { guard, addresses } = deps;
  const links = new TransferLinks(deps);
  return {
    tools: transferTools(links, addresses),
    routes: (app) => registerTransferRoutes(app, deps, links),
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
            .list(guard.workspaceToView(member, workspace).id)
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
          links.withdraw(guard.workspaceToChange(member, workspace).id, id);
          return {};
        },
      }),
    ],
  };
});
