import type { Services } from './services/services.ts';

export { serviceName } from './settings.ts';
export { stoppingOnCancel } from './tools/arguments.ts';
export { describeState, lines } from './tools/render.ts';
export { runTerminalCommand } from './tools/run-terminal-command.ts';

/** Later features take this as `keptProcesses`. */
export type KeptProcesses = Pick<Services, 'has' | 'around'>;
