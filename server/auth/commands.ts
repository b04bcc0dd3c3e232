import type { Command } from 'commander';
import { memberCommands } from './people/commands.ts';
import { tokenCommands } from './token-commands.ts';

export function authCommands(program: Command): void {
  tokenCommands(program);
  memberCommands(program);
}
