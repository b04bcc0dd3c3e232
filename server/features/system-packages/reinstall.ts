import { SYSTEM_SCRIPT } from '../../../sandbox-image/protocol/layout.ts';
import type { Events } from '../../kernel/events.ts';
import type { Link } from '../../kernel/workspaces/link.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

/** `system.sh` lists the packages there when it restores a workspace on a new image. */
const COMMAND = `[ ! -s /.berth-saved/pending ] || sudo -n bash ${SYSTEM_SCRIPT} reinstall`;
const NAME = 'system packages';
const WAIT_MS = 30_000;

/**
 * Installs the recorded packages again, if the image is new. That needs the workspace's network, and so its link. Calls
 * wait for it a while, and then it goes on as a background process. After a failure, the next link tries again.
 */
export async function reinstallPackages(workspace: Workspace, link: Link, events: Events): Promise<void> {
  const options = { timeoutMs: 2 * WAIT_MS };
  const first = await link.call('processes.run', { command: COMMAND, name: NAME, waitMs: WAIT_MS }, options);
  if (first.exitCode === 0 && first.stdout === '') return;
  async function report(): Promise<void> {
    let { status, exitCode, cursor } = first;
    while (status === 'running')
      ({ status, exitCode, cursor } = await link.call(
        'processes.read',
        { id: first.id, cursor, wait: { ms: WAIT_MS } },
        options,
      ));
    const failed = exitCode !== 0;
    const summary = `${NAME}: ${failed ? 'not all could be' : 'all were'} installed again on the new image`;
    events.emit('workspace.happened', workspace, {
      kind: 'service',
      subject: NAME,
      summary,
      failed,
      processId: first.id,
    });
  }
  // A link that ends takes the report with it, and the next one makes its own.
  report().catch(() => {});
}
