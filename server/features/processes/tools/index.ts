import { listBackgroundProcesses } from './list-background-processes.ts';
import { readProcessOutput } from './read-process-output.ts';
import { runTerminalCommand } from './run-terminal-command.ts';
import { startBackgroundProcess } from './start-background-process.ts';
import { stopBackgroundProcess } from './stop-background-process.ts';
import { writeProcessInput } from './write-process-input.ts';

export const processTools = [
  runTerminalCommand,
  startBackgroundProcess,
  readProcessOutput,
  writeProcessInput,
  listBackgroundProcesses,
  stopBackgroundProcess,
];
