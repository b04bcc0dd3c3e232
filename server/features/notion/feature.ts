import type { Catalog } from '../../kernel/calls/catalog.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { NotionComments } from './comments.ts';
import { connectionsCheck } from './connections/checks.ts';
import { Connections, labelFor } from './connections/store.ts';
import { notionEndpoints } from './endpoints.ts';
import { NotionPages } from './pages-service.ts';
import { listProjects } from './projects.ts';
import type { NotionSettings } from './settings.ts';
import { notionAccess } from './tools/access.ts';
import { notionFileTools } from './tools/files.ts';
import { pageTools } from './tools/pages.ts';
import { projectTools } from './tools/projects.ts';

interface Dependencies {
  settings: NotionSettings;
  database: Database;
  vault: Vault;
  members: Members;
  catalog: Catalog;
}

export const notionFeature = defineFeature((deps: Dependencies) => {
  const { settings } = deps;
  const connections = new Connections(deps);
  const access = notionAccess(settings, connections);
  return {
    provides: {
      notionPages: new NotionPages(deps.catalog, access),
      notionComments: new NotionComments(settings, connections),
    },
    tools: [
      ...pageTools(access),
      ...notionFileTools(access, settings.BERTH_UPLOAD_MB),
      ...projectTools(access, listProjects(settings.projects)),
    ],
    endpoints: withoutMasking(notionEndpoints(deps, connections)),
    checks: [connectionsCheck(settings, connections)],
    instructions({ member }): string | undefined {
      const labels = connections.usableBy(member).map((each) => labelFor(member, each));
      return labels.length > 1 ? `The Notion tools take \`connection\`: ${labels.join(', ')}.` : undefined;
    },
  };
});
