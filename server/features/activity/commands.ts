import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print } from '../../lib/cli/output.ts';

async function setPause(verb: string, workspace: string, options: OutputOptions & { reason?: string }): Promise<void> {
  const state = await callApi('POST', `/api/workspaces/${encodeURIComponent(workspace)}/${verb}`, {
    reason: options.reason,
  });
  print(
    options,
    state,
    verb === 'pause'
      ? `Agents in ${workspace} wait until "berth resume ${workspace}".`
      : `Agents in ${workspace} go on.`,
  );
}

export function activityCommands(program: Command): void {
  program
    .command('pause')
    .description('hold the calls of all agents in a workspace')
    .argument('[workspace]', 'its name', 'default')
    .option('--reason <text>', 'what agents are told')
    .option(...JSON_OPTION)
    .action((workspace, options) => setPause('pause', workspace, options));
  program
    .command('resume')
    .description('end a pause')
    .argument('[workspace]', 'its name', 'default')
    .option(...JSON_OPTION)
    .action((workspace, options) => setPause('resume', workspace, options));
}
