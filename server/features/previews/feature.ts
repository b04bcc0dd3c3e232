import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { previewEndpoints } from './endpoints.ts';
import { Gateway } from './gateway.ts';
import { Previews } from './previews.ts';
import { registerPreviewRoutes } from './routes.ts';
import { httpProbe, httpRequest } from './tools/probes.ts';
import { sharePreview, stopPreview } from './tools/sharing.ts';

export function previewsFeature(core: Core): Feature {
  const previews = new Previews(core);
  const gateway = new Gateway(core, previews);
  previews.on('stopped', () => gateway.traffic.recheck());
  core.events.on('accessChanged', () => previews.stopOrphans());
  core.workspaces.use({ deleted: () => previews.stopOrphans() });
  // A quick tunnel that starts again has a new hostname, and the old links lead nowhere.
  core.addresses.on('changed', () => {
    const { shared } = previews.origins;
    if (shared) previews.stop(previews.live().filter(({ origin }) => origin !== shared));
  });
  return {
    tools: [httpProbe, httpRequest, sharePreview(previews), stopPreview(previews)],
    endpoints: previewEndpoints(core, previews),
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
}
