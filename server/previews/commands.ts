import type { Command } from 'commander';

export function previewsCommands(_program: Command): void {}
