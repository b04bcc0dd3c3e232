import { type Logger, pino } from 'pino';

/** Logs go to standard error, which leaves standard output to results and to MCP over stdio. */
export function createLogger(level: string): Logger {
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
}
