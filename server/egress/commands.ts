import type { Command } from 'commander';

export function egressCommands(_program: Command): void {}
