import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { existsSync, opendirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { historyOperations, historyStreams } from '../../protocol/history.ts';
import type { InputOf } from '../../protocol/operation.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { listOpenFiles, stopHolders } from './holders.ts';

/** A warm scanner answers in half the time; one that has gone gives all its memory back. */
const LINGER_MS = 10_000;

type Scanner = ChildProcessByStdio<Writable, Readable, null>;

/** A child does the work, so that a large tree neither holds up other calls nor grows the daemon. */
export function historyHandlers(
  { paths, environment, stateDir, bundleDir }: DaemonContext,
  table: ProcessTable,
): {
  calls: Handlers<typeof historyOperations>;
  streams: StreamHandlers<typeof historyStreams>;
} {
  let idle: { scanner: Scanner; timer: NodeJS.Timeout } | undefined;
  let wantedUntil = 0;
  const home = homedir();

  function start(): Scanner {
    const args = [join(bundleDir, 'history-scanner.js'), paths.root, join(stateDir, 'history-cache'), home];
    const scanner = spawn(process.execPath, args, { env: {}, stdio: ['pipe', 'pipe', 'inherit'] }) as Scanner;
    scanner.on('error', () => scanner.stdout.destroy());
    scanner.stdin.on('error', () => {});
    scanner.once('exit', () => idle?.scanner === scanner && takeIdle());
    return scanner;
  }

  function takeIdle(): Scanner | undefined {
    const scanner = idle?.scanner;
    clearTimeout(idle?.timer);
    idle = undefined;
    return scanner;
  }

  function serve(
    stream: Duplex,
    { isLast, lingerMs = 0, changesHome }: InputOf<(typeof historyStreams)['history.exchange']>,
  ): void {
    if (stream.destroyed) return;
    const scanner = takeIdle() ?? start();
    const abandon = (): void => void scanner.kill('SIGKILL');
    const reset = (): void => void stream.destroy(new Error('The scanner ended.'));
    scanner.stdout.once('close', reset).pipe(stream, { end: false });
    stream.once('close', abandon).pipe(scanner.stdin, { end: false });
    // The server ends its side once it has the whole answer, and resets the stream in any other case.
    stream.once('end', () => {
      if ((stream as Duplex & { aborted: boolean }).aborted) return;
      scanner.stdout.off('close', reset).unpipe(stream);
      stream.off('close', abandon).unpipe(scanner.stdin);
      if (changesHome) environment.forgetLogin();
      takeIdle()?.stdin.end();
      wantedUntil = isLast ? 0 : Math.max(wantedUntil, performance.now() + Math.max(lingerMs, LINGER_MS));
      if (isLast) scanner.stdin.end();
      else idle = { scanner, timer: setTimeout(() => takeIdle()?.stdin.end(), wantedUntil - performance.now()) };
      stream.end();
    });
  }

  return {
    calls: {
      'history.modeIfEmpty': () => {
        const [mode, homeMode] = [modeIfEmpty(paths.root), existsSync(home) ? modeIfEmpty(home) : undefined];
        return mode === undefined || homeMode === undefined ? {} : { mode, homeMode };
      },
      'history.openFiles': ({ inHome }) => ({ processes: listOpenFiles(table, inHome ? home : paths.root) }),
      'history.stopHolders': ({ pids }) => stopHolders(table, pids).then(() => ({})),
    },
    streams: { 'history.exchange': async (input) => ({ output: {}, serve: (stream) => serve(stream, input) }) },
  };
}

function modeIfEmpty(root: string): number | undefined {
  const mode = statSync(root).mode & 0o7777;
  // A closed folder is the scanner's to open.
  if ((mode & 0o500) !== 0o500) return undefined;
  const folder = opendirSync(root, { bufferSize: 1 });
  try {
    return folder.readSync() ? undefined : mode;
  } finally {
    folder.closeSync();
  }
}
