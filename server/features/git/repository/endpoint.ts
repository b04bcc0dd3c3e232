import { z } from 'zod';
import { repositoryStatus } from '../../../../sandbox-image/protocol/git.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../../kernel/http/endpoint.ts';
import { pullRequestRecord } from '../pull-requests/records.ts';
import type { RepositoryReader } from './status.ts';

export const statusEndpoint = defineEndpoints(
  ({ guard, repositories }: { guard: Guard; repositories: RepositoryReader }) =>
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/git',
      access: 'viewer',
      summary: "A workspace's repositories and pull requests. A stopped one is not woken, and is shown as last seen",
      input: { workspace: z.string() },
      output: z.object({ repositories: z.array(repositoryStatus), pullRequests: z.array(pullRequestRecord) }),
      async handle(input, { member }) {
        const workspace = guard.workspaceToView(member, input.workspace);
        return {
          repositories: await repositories.latest(workspace),
          pullRequests: repositories.pullRequestsOf(workspace.id),
        };
      },
    }),
);
