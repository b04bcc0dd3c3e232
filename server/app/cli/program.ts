import { Command } from 'commander';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { schemaVersionOf } from '../../kernel/store/migrations.ts';
import { VERSION } from '../../lib/version.ts';
import type { BerthEndpoint } from '../declarations.ts';
import { FEATURES, MIGRATIONS } from '../features.ts';
import { loadSettings } from '../settings/load.ts';
import type { AppSettings } from '../settings/schema.ts';
import { Control } from './control.ts';

const USAGE_EXIT_CODE = 2;

/** Commands import what they need when they run, so that `--help` and the small ones start quickly. */
function createProgram(control: Control): Command {
  const program = new Command('berth')
    .description('A Linux workspace for any MCP client')
    .version(VERSION)
    .showHelpAfterError('(--help shows the usage)')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT_CODE));
  program
    .command('serve')
    .description('run the server')
    .action(async () => (await import('./serve.ts')).serve());
  program
    .command('stdio')
    .description('serve MCP on standard input and output, for a client on this machine')
    .action(async () => (await import('./stdio.ts')).stdio(control.transport));
  const context: CommandContext<AppSettings, BerthEndpoint> = {
    api: control.api,
    connection: control,
    settings: loadSettings,
    runtime: async () => (await import('../select-runtime.ts')).runtimeForCommand(loadSettings()),
    schemaVersion: schemaVersionOf(MIGRATIONS),
  };
  for (const manifest of FEATURES) if ('commands' in manifest) manifest.commands(program, context);
  return program;
}

/** Runs the command in `process.argv`, then closes the data folder if the command opened it. */
export async function runProgram(): Promise<void> {
  const control = new Control(loadSettings);
  try {
    await createProgram(control).parseAsync();
  } finally {
    await control.close();
  }
}
