import { Command } from 'commander';
import { auditCommands } from '../../features/audit/commands.ts';
import { egressCommands } from '../../features/egress/commands.ts';
import { historyCommands } from '../../features/history/commands.ts';
import { operatorCommands } from '../../features/maintenance/commands.ts';
import { authCommands } from '../../features/members/auth-commands.ts';
import { notionCommands } from '../../features/notion/commands.ts';
import { policyCommands } from '../../features/policy/commands.ts';
import { previewsCommands } from '../../features/previews/commands.ts';
import { secretsCommands } from '../../features/secrets/commands.ts';
import { terminalCommands } from '../../features/terminals/commands.ts';
import { transferCommands } from '../../features/transfer/commands.ts';
import { workspacesCommands } from '../../features/workspaces/commands.ts';
import { VERSION } from '../../lib/version.ts';

const USAGE_EXIT_CODE = 2;

/** Commands import what they need when they run, so that `--help` and the small ones start quickly. */
export function createProgram(): Command {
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
    .action(async () => (await import('./stdio.ts')).stdio());
  for (const addCommands of [
    operatorCommands,
    authCommands,
    workspacesCommands,
    policyCommands,
    secretsCommands,
    egressCommands,
    historyCommands,
    transferCommands,
    terminalCommands,
    previewsCommands,
    notionCommands,
    auditCommands,
  ]) {
    addCommands(program);
  }
  return program;
}
