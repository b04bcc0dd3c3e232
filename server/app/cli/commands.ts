import { Command } from 'commander';
import { createApi } from '../../../client/api.ts';
import { readReply } from '../../../client/connection.ts';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { schemaVersionOf } from '../../kernel/store/migrations.ts';
import { printable } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { VERSION } from '../../lib/version.ts';
import type { BerthEndpoint } from '../declarations.ts';
import { FEATURES, MIGRATIONS } from '../features.ts';
import type { AppSettings } from '../settings/schema.ts';
import type { Server } from './remote-server.ts';

type Context = CommandContext<AppSettings, BerthEndpoint>;

const USAGE_EXIT_CODE = 2;

export function createProgram(): Command {
  return new Command('berth')
    .description('A Linux workspace for any MCP client')
    .version(VERSION)
    .showHelpAfterError('(--help shows the usage)')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT_CODE));
}

/** The server is chosen at its first use, so that a command which uses none works whatever the settings are. */
export function contextFor(choose: () => Server): Context {
  let chosen: Server | undefined;
  const server = (): Server => {
    chosen ??= choose();
    return chosen;
  };
  return {
    api: createApi<BerthEndpoint>(async (request) => server().connection.transport(request)),
    connection: {
      request: async (...request) => server().connection.request(...request),
      webSocket: async (url) => server().connection.webSocket(url),
      explain: async (failure) =>
        server().connection.explain?.(failure) ??
        (failure instanceof Error ? failure : ((await readReply(failure).catch((error) => error)) as Error)),
    },
    isRemote: () => server().isRemote,
    settings: () => server().settings(),
    runtime: async () => server().runtime(),
    schemaVersion: schemaVersionOf(MIGRATIONS),
  };
}

/** Commands import what they need when they run, so that `--help` and the small ones start quickly. */
export function addCommands(program: Command, context: Context, features = [...FEATURES]): void {
  for (const manifest of features) if ('commands' in manifest) manifest.commands(program, context);
}

export function exitWith(error: unknown): never {
  const isExpected = error instanceof OperatorError || error instanceof BerthError;
  console.error(isExpected ? `berth: ${printable(error.message)}` : error);
  process.exit(1);
}
