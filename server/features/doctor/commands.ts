import type { Command } from 'commander';
import { JSON_OPTION } from '../../lib/cli/output.ts';

export function doctorCommands(program: Command): void {
  program
    .command('doctor')
    .description('check the installation; exits with 1 if a check fails')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('./doctor.ts')).doctor(options));
}
