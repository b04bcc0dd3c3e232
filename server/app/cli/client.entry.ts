#!/usr/bin/env node
import { requireAccess } from '../../../client/saved-login.ts';
import { FEATURES } from '../features.ts';
import { addCommands, contextFor, createProgram, exitWith } from './commands.ts';
import { needsDataFolder, remoteServer } from './remote-server.ts';

// The `berth` of the client's package: every command that needs only an address.
const program = createProgram();
const context = contextFor(() => remoteServer(requireAccess()));
const isLocal = (manifest: object): boolean => 'needsDataFolder' in manifest;
addCommands(
  program,
  context,
  FEATURES.filter((manifest) => !isLocal(manifest)),
);

const onServer = createProgram();
addCommands(onServer, context, FEATURES.filter(isLocal));
for (const name of ['serve', 'stdio', ...onServer.commands.map((command) => command.name())])
  program.command(name, { hidden: true }).allowUnknownOption().allowExcessArguments().action(needsDataFolder);

await program.parseAsync().catch(exitWith);
