import type { LifecycleCommand } from '../../../sandbox-image/protocol/devcontainer.ts';
import type { Daemon } from '../../kernel/workspaces/link.ts';

/**
 * Runs the commands once for each start of the sandbox, however often it is linked. They are not waited for, since many
 * start a server. Gives their processes' ids.
 */
export async function runAtStart(daemon: Daemon, commands: LifecycleCommand[]): Promise<string[]> {
  if (commands.length === 0 || !(await daemon.call('devcontainer.claimStart', {})).isFirst) return [];
  const ids: string[] = [];
  for (const command of commands) ids.push((await daemon.call('processes.start', { ...command, stdin: '' })).id);
  return ids;
}
