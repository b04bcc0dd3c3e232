#!/usr/bin/env node
import { BerthError } from '../sandbox-image/protocol/errors.ts';
import { runProgram } from './app/cli/program.ts';
import { OperatorError } from './lib/operator-error.ts';

// A log that cannot be written, as on a full disk, must not end the server.
process.stderr.on('error', () => {});

try {
  await runProgram();
} catch (error) {
  console.error(error instanceof OperatorError || error instanceof BerthError ? `berth: ${error.message}` : error);
  process.exit(1);
}
