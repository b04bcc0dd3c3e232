import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { type OutputOptions, print, progress } from '../../lib/cli/output.ts';
import { withQuestions } from '../../lib/cli/questions.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { bundlesFolder } from '../../runtimes/bundle.ts';
import type { RuntimeSettings } from '../../runtimes/settings.ts';
import { claimStopped, openSandboxes, removeFolder, requireInstallation, stopAll } from './data-folder.ts';

export interface UninstallOptions extends OutputOptions {
  purge?: boolean;
  yes?: boolean;
}

export async function uninstall(options: UninstallOptions, context: CommandContext<RuntimeSettings>): Promise<void> {
  const settings = context.settings();
  const dataDir = settings.BERTH_DATA_DIR;
  requireInstallation(settings);
  const claim = claimStopped(settings, 'uninstall');
  try {
    if (options.purge && !options.yes) await confirmPurge(dataDir);
    const sandboxes = await openSandboxes(settings);
    const stopped = await stopAll(sandboxes, dataDir);
    rmSync(bundlesFolder(dataDir), { recursive: true, force: true });
    if (options.purge) {
      progress(options, `Emptying ${dataDir}…`);
      // Files last: while the database is there, a purge that was cut short can be run again.
      const entries = readdirSync(dataDir, { withFileTypes: true });
      for (const entry of entries) if (entry.isDirectory()) await removeFolder(sandboxes, join(dataDir, entry.name));
      for (const entry of entries) rmSync(join(dataDir, entry.name), { force: true });
    }
    const removal =
      settings.BERTH_RUNTIME === 'docker'
        ? "`docker compose --profile '*' down --rmi local --volumes` removes the containers, images and certificates."
        : '`npm uninstall --global berth`, or deleting the checkout, removes the program.';
    const lines = [
      `Workspaces stopped: ${stopped.join(', ') || 'none ran'}.`,
      options.purge
        ? `${dataDir} is empty. Your settings, backups and own folders are untouched.`
        : `Your files stay in ${dataDir}, and Berth picks them up if started again. --purge deletes them.`,
      removal,
    ];
    print(options, { stopped, dataDir, purged: options.purge === true }, lines.join('\n'));
  } finally {
    claim.release();
  }
}

async function confirmPurge(dataDir: string): Promise<void> {
  const prompt = `This deletes for good all that ${dataDir} holds: ${readdirSync(dataDir).join(', ')}.\nType "delete" to go on: `;
  const answer = await withQuestions((ask) => ask(prompt));
  if (answer?.toLowerCase() !== 'delete') throw new OperatorError('Nothing was deleted. In a script, add --yes.');
}
