import type { Command } from 'commander';

export function secretsCommands(_program: Command): void {}
