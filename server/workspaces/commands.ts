import type { Command } from 'commander';

export function workspacesCommands(_program: Command): void {}
