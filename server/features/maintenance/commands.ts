import type { Command } from 'commander';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { JSON_OPTION } from '../../lib/cli/output.ts';

export function maintenanceCommands(program: Command, context: CommandContext): void {
  program
    .command('backup')
    .description('copy the state, the settings and every workspace to a new folder; the server may be running')
    .argument('[folder]', 'the folder to make (default: backups/<time>)')
    .option(...JSON_OPTION)
    .action(async (folder, options) => (await import('./backup/backup.ts')).backup(folder, options, context));
  program
    .command('restore')
    .description('fill the data folder from a backup; the server must be stopped')
    .argument('<folder>', 'the backup')
    .option('--check', 'only verify the backup; the server may be running')
    .option('--force', 'move aside what the data folder holds now')
    .option(...JSON_OPTION)
    .action(async (folder, options) => (await import('./backup/restore.ts')).restore(folder, options, context));
  program
    .command('uninstall')
    .description('end every workspace and remove the daemon; files stay unless --purge is given')
    .option('--purge', 'also delete all in the data folder, workspaces included')
    .option('-y, --yes', 'do not ask before purging')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('./uninstall.ts')).uninstall(options, context));
}
