import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { connectionsCheck } from './connections/checks.ts';
import { Connections, labelFor } from './connections/store.ts';
import { notionEndpoints } from './endpoints.ts';
import { listProjects } from './projects.ts';
import { notionAccess } from './tools/access.ts';
import { notionFileTools } from './tools/files.ts';
import { pageTools } from './tools/pages.ts';
import { projectTools } from './tools/projects.ts';

export function notionFeature(core: Core): Feature {
  const { settings } = core;
  const connections = new Connections(core);
  const access = notionAccess(settings, connections);
  return {
    tools: [
      ...pageTools(access),
      ...notionFileTools(access, settings.BERTH_UPLOAD_MB),
      ...projectTools(access, listProjects(settings.projects)),
    ],
    endpoints: notionEndpoints(core, connections),
    checks: [connectionsCheck(settings, connections)],
    instructions({ member }): string | undefined {
      const labels = connections.usableBy(member).map((each) => labelFor(member, each));
      return labels.length > 1 ? `The Notion tools take \`connection\`: ${labels.join(', ')}.` : undefined;
    },
  };
}
