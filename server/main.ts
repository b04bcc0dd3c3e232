#!/usr/bin/env node
import { exitWith } from './app/cli/commands.ts';
import { runProgram } from './app/cli/program.ts';

// A log that cannot be written, as on a full disk, must not end the server.
process.stderr.on('error', () => {});

await runProgram().catch(exitWith);
