import type { Command } from 'commander';
import { tokenCommands } from '../tokens/commands.ts';
import { memberCommands } from './commands.ts';

export function authCommands(program: Command): void {
  tokenCommands(program);
  memberCommands(program);
}
