import type { Command } from 'commander';

export function transferCommands(_program: Command): void {}
