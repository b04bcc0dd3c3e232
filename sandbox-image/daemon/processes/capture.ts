import { headAndTail, wholeEnd } from './excerpt.ts';
import { capacityOf, Log, type LogLimits } from './log.ts';
import type { ProcessOutput } from './output.ts';
import { MemoryStorage } from './storage.ts';

const LIMITS: LogLimits = { headBytes: 32 * 1024, tailBytes: 224 * 1024 };

export interface Captured {
  stdout: string;
  stderr: string;
  outputTruncated: boolean;
  cursor: number;
}

/** The log mixes the two streams. This keeps them apart, in memory, until the function that it returns is called. */
export function captureStreams(output: ProcessOutput, maxBytes: number): () => Captured {
  const newLog = (): Log => new Log(new MemoryStorage(capacityOf(LIMITS)), LIMITS);
  const logs = { stdout: newLog(), stderr: newLog() };
  const stopListening = output.listen((chunk, channel) => logs[channel].append(chunk));
  return () => {
    stopListening();
    const { growing } = output;
    // Each stream has half of the room, and whatever the other does not need.
    const [stdout, stderr] = [
      headAndTail(logs.stdout, { from: 0, growing, maxBytes: roomBeside(logs.stderr, maxBytes) }, false),
      headAndTail(logs.stderr, { from: 0, growing, maxBytes: roomBeside(logs.stdout, maxBytes) }, false),
    ];
    return {
      stdout: stdout.text,
      stderr: stderr.text,
      outputTruncated: stdout.truncated || stderr.truncated,
      cursor: growing ? wholeEnd(output.log) : output.log.length,
    };
  };
}

function roomBeside(other: Log, maxBytes: number): number {
  return maxBytes - Math.min(other.length, Math.floor(maxBytes / 2));
}
