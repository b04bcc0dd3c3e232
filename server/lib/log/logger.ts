import { type Logger, pino } from 'pino';
import { appendToLog } from './log-file.ts';

const OPTIONS = { base: undefined, timestamp: pino.stdTimeFunctions.isoTime };

/**
 * Logs go to standard error, which leaves standard output to results and to MCP over stdio. With a data folder they
 * are also kept there, for `berth logs`.
 */
export function createLogger(level: string, dataDir?: string): Logger {
  function write(line: string): void {
    process.stderr.write(line);
    if (dataDir) appendToLog(dataDir, line);
  }
  return pino({ ...OPTIONS, level }, { write });
}

/** Logs to the file only, for events that the terminal is told of in other words. */
export function createFileLogger(level: string, dataDir: string): Logger {
  return pino({ ...OPTIONS, level }, { write: (line) => appendToLog(dataDir, line) });
}
