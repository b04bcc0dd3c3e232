import type { Command } from 'commander';
import { JSON_OPTION } from '../../lib/cli/output.ts';
import { WAYS } from './ways.ts';

export function initCommands(program: Command): void {
  program
    .command('init')
    .description('ask a few questions and write .env')
    .option('--reach <way>', `how clients reach Berth: ${Object.keys(WAYS).join(', ')}`)
    .option('--url <address>', 'the public address')
    .option('--tunnel-token <token>', "a named tunnel's token")
    .option('--folder <path>', 'an existing folder to serve as the default workspace')
    .option('--port <number>', 'the port on this machine')
    .option('--root <yes|no>', 'whether agents may use sudo, under Compose')
    .option('-y, --yes', 'ask nothing: keep the present value, or the default, of what no option gives')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('./init.ts')).init(options));
}
