import type { Command } from 'commander';

export function authCommands(_program: Command): void {}
