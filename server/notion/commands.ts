import type { Command } from 'commander';

export function notionCommands(_program: Command): void {}
