import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { KeptProcesses } from '../processes/public.ts';
import { previewEndpoints } from './endpoints.ts';
import { Gateway } from './gateway.ts';
import { Previews } from './previews.ts';
import { registerPreviewRoutes } from './routes.ts';
import type { PreviewsSettings } from './settings.ts';
import { httpProbe, httpRequest } from './tools/probes.ts';
import { sharePreview, stopPreview } from './tools/sharing.ts';

interface Dependencies {
  settings: PreviewsSettings;
  log: Logger;
  installationId: string;
  database: Database;
  audit: AuditLog;
  addresses: Addresses;
  members: Members;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  keptProcesses: KeptProcesses;
}

export const previewsFeature = defineFeature((deps: Dependencies) => {
  const previews = new Previews(deps);
  const gateway = new Gateway(deps, previews);

  deps.events.on('access.changed', () => previews.stopOrphans());
  deps.workspaces.use({ deleted: () => previews.stopOrphans() });
  // Previews on the old shared origin are stopped, because a restarted quick tunnel has a new hostname.
  deps.events.on('address.changed', () => {
    const { shared } = previews.origins;
    if (shared) previews.stop(previews.live().filter(({ origin }) => origin !== shared));
  });
  return {
    tools: [httpProbe, httpRequest, sharePreview(previews), stopPreview(previews)],
    endpoints: previewEndpoints(deps, previews),
    routes: (app) => registerPreviewRoutes(app, previews),
    interceptor: gateway,
    describe: (workspace, caller) => ({
      previews: previews
        .ownedBy(caller, workspace)
        .map(({ id, port, access, expiresAt }) => ({ id, port, access, expiresAt: new Date(expiresAt).toISOString() })),
    }),
    start(): void {
      for (const preview of previews.live()) previews.keepAwake(preview);
    },
    close: () => gateway.traffic.close(),
  };
});
