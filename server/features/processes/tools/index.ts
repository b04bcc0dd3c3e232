import { defineTools } from '../../../kernel/tools/tool.ts';
import type { Keeping } from '../services/keeping.ts';
import type { Services } from '../services/services.ts';
import { listBackgroundProcesses } from './list-background-processes.ts';
import { readProcessOutput } from './read-process-output.ts';
import { runTerminalCommand } from './run-terminal-command.ts';
import { startBackgroundProcess } from './start-background-process.ts';
import { stopBackgroundProcess } from './stop-background-process.ts';
import { writeProcessInput } from './write-process-input.ts';

export const processTools = defineTools((services: Services, keeping: Keeping) => [
  runTerminalCommand,
  startBackgroundProcess(keeping),
  readProcessOutput,
  writeProcessInput,
  listBackgroundProcesses,
  stopBackgroundProcess(services),
]);
