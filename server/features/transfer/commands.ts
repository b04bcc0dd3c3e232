import type { Command } from 'commander';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { JSON_OPTION } from '../../lib/cli/output.ts';

export function transferCommands(program: Command, context: ApiContext): void {
  program
    .command('cp')
    .description('copy a file or folder into a workspace, or out of one; a folder comes out as .tar.gz')
    .argument('<from>', 'a local path, <workspace>:<path>, or - for standard input')
    .argument('<to>', 'the same, or - for standard output')
    .option('--force', 'replace a local file that exists')
    .option(...JSON_OPTION)
    .action(async (from, to, options) => (await import('./copy.ts')).copy(context.connection, from, to, options));
}
