import { z } from 'zod';
import type { OperationSet } from './operation.ts';
import { portNumber } from './ports.ts';

export const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGKILL'] as const;

const id = z.string().max(100);
const size = { cols: z.number().optional(), rows: z.number().optional() };

const kept = z.object({
  /** Since its workspace started. */
  restarts: z.number(),
  /** Set while it waits to be started again. */
  startsAt: z.string().max(40).optional(),
  /** It has ended several times in a row, each time soon after its start. */
  isFailing: z.boolean(),
});
export type Kept = z.output<typeof kept>;

export const processState = z.object({
  id,
  pid: z.number(),
  status: z.enum(['running', 'exited', 'interrupted']),
  /** Null unless it exited by itself. */
  exitCode: z.number().nullable(),
  signal: z.string().max(20).nullable(),
  timedOut: z.boolean(),
  /** Set if someone had it stopped, which tells a stop from a crash. */
  wasStopped: z.boolean().optional(),
  /** When its time limit ends it. Set only while it runs. */
  killAt: z.string().max(40).optional(),
  /** Set for a service, which is started again when it ends. */
  kept: kept.optional(),
});
export type ProcessState = z.output<typeof processState>;

const summary = processState.extend({
  name: z.string().max(100).nullable(),
  /** Cut short if long. */
  command: z.string().max(1000),
  cwd: z.string().max(4096),
  tty: z.boolean(),
  startedAt: z.string().max(40),
  endedAt: z.string().max(40).nullable(),
  /** The command has ended, and something that it started has not. */
  childrenRunning: z.boolean(),
  ports: z.array(portNumber),
});
export type ProcessSummary = z.output<typeof summary>;

const launch = z.object({
  command: z.string(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  name: z.string().optional(),
  /** The whole input. */
  stdin: z.string().optional(),
  /** Absent: it may run for ever. */
  timeoutMs: z.number().optional(),
  /** Chosen by the caller, so that `processes.cancel` can name a process whose id has not come back yet. */
  cancelKey: z.string().optional(),
});

/** A wait ends when all that it names has happened, when the process ends, or after `ms`. */
const wait = z.object({
  ms: z.number(),
  pattern: z.string().optional(),
  port: portNumber.optional(),
  /** Output has come, and then none for this long. */
  quietMs: z.number().optional(),
});
export type Wait = z.output<typeof wait>;

const view = {
  wait: wait.optional(),
  maxBytes: z.number().optional(),
  /** Absent: the screen comes only while a full-screen program runs. */
  screen: z.boolean().optional(),
};

const reading = processState.extend({
  /** Both streams in order of arrival, as plain text. */
  output: z.string(),
  /** Where the next read goes on. */
  cursor: z.number(),
  /** Something was left out: in the middle, where `output` says so, or after `cursor`. */
  truncated: z.boolean(),
  remainingBytes: z.number(),
  /** Set if the first line of `output` is drawn over the unfinished line before the cursor that was given. */
  redrawsLine: z.boolean().optional(),
  ports: z.array(portNumber),
  /** Only after a wait for a pattern or a port. */
  waitResult: z.enum(['met', 'ended', 'timeout', 'pattern_too_slow']).optional(),
  screen: z.string().optional(),
  screenCursor: z.object({ row: z.number(), column: z.number() }).optional(),
});
export type ProcessReading = z.output<typeof reading>;

export const processOperations = {
  /** Starts a command and waits for its end. After `waitMs` it goes on, and `processes.read` follows it. */
  'processes.run': {
    input: launch.extend({ waitMs: z.number() }),
    output: processState.extend({
      stdout: z.string(),
      stderr: z.string(),
      outputTruncated: z.boolean(),
      cursor: z.number(),
    }),
  },
  /** Starts a process whose input stays open, unless `stdin` is given. */
  'processes.start': { input: launch.extend({ tty: z.boolean().optional(), ...size, ...view }), output: reading },
  /** With a cursor, the next page from there. Without one, the head and the tail of everything. */
  'processes.read': { input: z.object({ id, cursor: z.number().optional(), ...view }), output: reading },
  /** Resizes, then sends `text`, `keys` and the end of input, in that order, and reads what follows. */
  'processes.write': {
    input: z.object({
      id,
      text: z.string().optional(),
      keys: z.array(z.string()).optional(),
      eof: z.boolean().optional(),
      ...size,
      ...view,
    }),
    output: reading,
  },
  'processes.resize': { input: z.object({ id, cols: z.number(), rows: z.number() }), output: z.object({}) },
  /** All that runs, and the latest background processes that ended, oldest first. */
  'processes.list': { input: z.object({}), output: z.object({ processes: z.array(summary) }) },
  /** Ends the whole tree. `stopped` counts the operating system's processes that were in it. */
  'processes.stop': {
    input: z.object({ id, signal: z.enum(STOP_SIGNALS).optional() }),
    output: processState.extend({ stopped: z.number(), wasKept: z.boolean().optional() }),
  },
  /** Stops what a `processes.run` or `processes.start` that is still waiting has started. */
  'processes.cancel': { input: z.object({ cancelKey: z.string() }), output: z.object({}) },
} satisfies OperationSet;

export const processStreams = {
  /**
   * A terminal's raw bytes both ways, starting with a drawing of its screen. It ends when the process does.
   * Ending or destroying the stream only detaches. A viewer that falls behind skips to the current screen.
   */
  'processes.attach': { input: z.object({ id }), output: z.object({ cols: z.number(), rows: z.number() }) },
} satisfies OperationSet;
