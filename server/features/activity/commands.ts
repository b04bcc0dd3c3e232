import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print } from '../../lib/cli/output.ts';
import type { activityEndpoints } from './endpoints.ts';

type ActivityEndpoint = EndpointsOf<typeof activityEndpoints>;
type ActivityApi = Api<ActivityEndpoint>;

async function pause(api: ActivityApi, workspace: string, options: OutputOptions & { reason?: string }): Promise<void> {
  const state = await api('POST', '/api/workspaces/:workspace/pause', { workspace, reason: options.reason });
  print(options, state, `Agents in ${workspace} wait until "berth resume ${workspace}".`);
}

async function resume(api: ActivityApi, workspace: string, options: OutputOptions): Promise<void> {
  const state = await api('POST', '/api/workspaces/:workspace/resume', { workspace });
  print(options, state, `Agents in ${workspace} go on.`);
}

export function activityCommands(program: Command, { api }: ApiContext<ActivityEndpoint>): void {
  program
    .command('pause')
    .description('hold the calls of all agents in a workspace')
    .argument('[workspace]', 'its name', 'default')
    .option('--reason <text>', 'what agents are told')
    .option(...JSON_OPTION)
    .action((workspace, options) => pause(api, workspace, options));
  program
    .command('resume')
    .description('end a pause')
    .argument('[workspace]', 'its name', 'default')
    .option(...JSON_OPTION)
    .action((workspace, options) => resume(api, workspace, options));
}
