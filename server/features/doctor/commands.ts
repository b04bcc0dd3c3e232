import type { Command } from 'commander';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { JSON_OPTION } from '../../lib/cli/output.ts';
import type { DoctorEndpoint } from './doctor.ts';

export function doctorCommands(program: Command, context: ApiContext<DoctorEndpoint>): void {
  program
    .command('doctor')
    .description('check the installation; exits with 1 if a check fails')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('./doctor.ts')).doctor(context.api, options));
}
