import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { notionAccess } from '../tools/notion/access.ts';
import { notionFileTools } from '../tools/notion/files.ts';
import { pageTools } from '../tools/notion/pages.ts';
import { projectTools } from '../tools/notion/projects.ts';
import { connectionsCheck } from './connections/checks.ts';
import { Connections, labelFor } from './connections/store.ts';
import { notionEndpoints } from './endpoints.ts';
import { listProjects } from './projects.ts';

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
