import { accessSync, constants, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { type OutputOptions, print, progress } from '../../lib/cli/output.ts';
import { withQuestions } from '../../lib/cli/questions.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { claimStopped, requireInstallation, stopAll } from './data-folder.ts';

export interface UninstallOptions extends OutputOptions {
  purge?: boolean;
  yes?: boolean;
}

export async function uninstall(options: UninstallOptions, context: CommandContext): Promise<void> {
  const settings = context.settings();
  const dataDir = settings.BERTH_DATA_DIR;
  requireInstallation(settings);
  const claim = claimStopped(settings, 'uninstall');
  try {
    if (options.purge && !options.yes) await confirmPurge(dataDir);
    const runtime = await context.runtime();
    const stopped = await stopAll(runtime);
    const { nextStep } = await runtime.uninstall();
    if (options.purge) {
      progress(options, `Emptying ${dataDir}…`);
      await runtime.storage.removeAll();
      emptyDataFolder(dataDir);
    }
    const lines = [
      `Workspaces stopped: ${stopped.join(', ') || 'none ran'}.`,
      options.purge
        ? `${dataDir} is empty. Your settings, backups and own folders are untouched.`
        : `Your files stay in ${dataDir}, and Berth picks them up if started again. --purge deletes them.`,
      nextStep,
    ];
    print(options, { stopped, dataDir, purged: options.purge === true }, lines.join('\n'));
  } finally {
    claim.release();
  }
}

/** Files go last, so that the database is still there and a purge that was cut short can be run again. */
function emptyDataFolder(dataDir: string): void {
  // Under Compose the runtime's folders are mount points, which stay when the runtime has emptied them.
  const entries = readdirSync(dataDir, { withFileTypes: true }).filter(
    ({ name }) => !isReadOnlyAndEmpty(join(dataDir, name)),
  );
  try {
    for (const entry of entries) if (entry.isDirectory()) rmSync(join(dataDir, entry.name), { recursive: true });
    for (const entry of entries) rmSync(join(dataDir, entry.name), { force: true });
  } catch (error) {
    throw new OperatorError(`${dataDir} cannot be emptied: ${messageOf(error)}`);
  }
}

function isReadOnlyAndEmpty(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return errnoOf(error) === 'EROFS' && readdirSync(path).length === 0;
  }
}

async function confirmPurge(dataDir: string): Promise<void> {
  const prompt = `This deletes for good all that ${dataDir} holds: ${readdirSync(dataDir).join(', ')}.\nType "delete" to go on: `;
  const answer = await withQuestions((ask) => ask(prompt));
  if (answer?.toLowerCase() !== 'delete') throw new OperatorError('Nothing was deleted. In a script, add --yes.');
}
