import { BerthError } from '../../protocol/errors.ts';
import { RESULT_CHARACTERS } from '../../protocol/limits.ts';
import type {
  ProcessReading,
  ProcessSummary,
  processOperations,
  processStreams,
  Wait,
} from '../../protocol/processes.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import { type Captured, captureStreams } from './capture.ts';
import { headAndTail, page, redrawsLine, wholeEnd } from './excerpt.ts';
import { resize, terminalOf, terminalSize, type } from './input.ts';
import type { ManagedProcess } from './process.ts';
import { latestFirst } from './retention.ts';
import type { ScreenText } from './screen.ts';
import type { ProcessTable, Start } from './table.ts';
import { type WaitScope, waitFor } from './wait.ts';

/** Leaves room in a result for JSON's escapes. */
const DEFAULT_MAX_BYTES = RESULT_CHARACTERS * 0.8;
const LISTED_ENDED = 20;

interface View {
  wait?: Wait;
  maxBytes?: number;
  screen?: boolean;
}

export function processHandlers(
  _context: DaemonContext,
  table: ProcessTable,
): { calls: Handlers<typeof processOperations>; streams: StreamHandlers<typeof processStreams> } {
  const { listeners } = table;
  const cancellable = new Map<string, Promise<ManagedProcess>>();

  async function launch<Result>(
    { stdin, cancelKey = '', ...start }: Start & { stdin?: string; cancelKey?: string },
    follow: (started: ManagedProcess) => Promise<Result>,
  ): Promise<Result> {
    const starting = table.start(start);
    if (cancelKey) cancellable.set(cancelKey, starting);
    try {
      const started = await starting;
      if (stdin !== undefined) started.child?.input?.end(stdin);
      return await follow(started);
    } finally {
      cancellable.delete(cancelKey);
    }
  }

  async function read(
    target: ManagedProcess,
    { wait, maxBytes = DEFAULT_MAX_BYTES, screen }: View,
    scope: Omit<WaitScope, 'listeners'>,
    excerpt = headAndTail,
  ): Promise<ProcessReading> {
    const result = wait && (await waitFor(target, wait, { ...scope, listeners }));
    const shown = await screenOf(target, screen);
    const { log, growing } = target.output;
    const { text, ...position } = excerpt(log, { from: scope.from, maxBytes, growing });
    return {
      ...target.state,
      output: text,
      ...position,
      redrawsLine: (excerpt === page && redrawsLine(log, scope.from, position.cursor)) || undefined,
      ports: listeners.portsOf(target.record.id),
      waitResult: wait?.pattern || wait?.port ? result : undefined,
      ...shown,
    };
  }

  const calls: Handlers<typeof processOperations> = {
    'processes.run': ({ waitMs, ...input }) => {
      let captured: () => Captured;
      const observe: Start['observe'] = (output) => {
        captured = captureStreams(output, DEFAULT_MAX_BYTES);
      };
      return launch({ ...input, withInput: input.stdin !== undefined, background: false, observe }, async (started) => {
        await waitFor(started, { ms: waitMs }, { from: 0, listeners });
        if (started.child) started.record.background = true;
        return { ...started.state, ...captured() };
      });
    },
    'processes.start': (input, { signal }) => {
      const terminal = input.tty ? terminalSize(input) : undefined;
      return launch({ ...input, terminal, withInput: true, background: true }, (started) =>
        read(started, input, { from: 0, signal }),
      );
    },
    'processes.read': (input, { signal }) => {
      const target = table.find(input.id);
      const { cursor } = input;
      const { length } = target.output.log;
      if (cursor !== undefined && cursor > length) {
        throw new BerthError(
          'E_INVALID_ARGUMENT',
          `The output of ${target.record.id} ends at cursor ${length}, before ${cursor}. Give a cursor from this process's results, or none.`,
        );
      }
      return read(target, input, { from: cursor ?? 0, signal }, cursor === undefined ? headAndTail : page);
    },
    'processes.write': async (input, { signal }) => {
      const target = table.find(input.id);
      const from = wholeEnd(target.output.log);
      if (input.cols !== undefined || input.rows !== undefined) resize(target, input);
      await type(target, input);
      const echo = target.record.tty ? input.text?.replace(/\r\n?/g, '\n') : undefined;
      return read(target, input, { from, echo, signal });
    },
    'processes.resize': (input) => {
      resize(table.find(input.id), input);
      return {};
    },
    'processes.list': () => ({ processes: summaries(table) }),
    'processes.stop': async ({ id, signal }) => {
      const target = table.find(id);
      const wasKept = target.record.kept && true;
      const stopped = await table.stop(target, signal);
      return { ...target.state, stopped, wasKept };
    },
    'processes.cancel': async ({ cancelKey }) => {
      const target = await cancellable.get(cancelKey);
      if (target) await table.stop(target);
      return {};
    },
  };

  const streams: StreamHandlers<typeof processStreams> = {
    'processes.attach': async ({ id }) => {
      const { screen } = terminalOf(table.find(id));
      return { output: screen.size, serve: (viewer) => screen.attach(viewer) };
    },
  };
  return { calls, streams };
}

async function screenOf(target: ManagedProcess, wanted: boolean | undefined): Promise<ScreenText | undefined> {
  const screen = target.child?.terminal?.screen;
  if (!screen || wanted === false) return wanted ? target.record.lastScreen : undefined;
  await screen.drawn();
  return wanted || screen.isFullScreen ? screen.text() : undefined;
}

function summaries(table: ProcessTable): ProcessSummary[] {
  const alive = table.alive();
  const ports = table.listeners.list();
  const ended = table.all().filter(({ record }) => record.background && !alive.has(record.id));
  const recent = new Set(latestFirst(ended).slice(0, LISTED_ENDED));
  return table
    .all()
    .filter((entry) => alive.has(entry.record.id) || entry.record.kept || recent.has(entry))
    .map(({ record: { background: _background, lastScreen: _lastScreen, ...record }, child }) => ({
      ...record,
      childrenRunning: !child && alive.has(record.id),
      ports: ports.filter(({ processId }) => processId === record.id).map(({ port }) => port),
    }));
}
