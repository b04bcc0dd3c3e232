export { describeState, lines } from './tools/render.ts';
export { runTerminalCommand } from './tools/run-terminal-command.ts';
