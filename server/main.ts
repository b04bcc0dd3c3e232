#!/usr/bin/env node
import { BerthError } from '../sandbox-image/protocol/errors.ts';
import { createProgram } from './cli/program.ts';
import { OperatorError } from './operator-error.ts';

try {
  await createProgram().parseAsync();
} catch (error) {
  console.error(error instanceof OperatorError || error instanceof BerthError ? `berth: ${error.message}` : error);
  process.exit(1);
}
