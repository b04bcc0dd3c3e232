import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { levels } from 'pino';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { type OutputOptions, printable, progress } from '../../lib/cli/output.ts';
import { logFiles } from '../../lib/log/log-file.ts';

export interface LogsOptions extends OutputOptions {
  lines: number;
  level: string;
  follow?: boolean;
}

interface Entry {
  level: number;
  time: string;
  msg?: string;
  err?: { stack?: string };
}

const FOLLOW_MS = 300;

export async function logs(options: LogsOptions, context: CommandContext): Promise<void> {
  const { current, previous } = logFiles(context.settings().BERTH_DATA_DIR);
  const least = levels.values[options.level] ?? 0;
  // Offsets are kept by inode, so that a file is not read again after rotation renames it.
  let offsets = new Map<number, number>();
  function readNew(): Entry[] {
    const reached = new Map<number, number>();
    const texts = [previous, current].map((path) => {
      const file = statSync(path, { throwIfNoEntry: false });
      if (!file) return '';
      const known = offsets.get(file.ino) ?? 0;
      const start = known > file.size ? 0 : known;
      const added = start === file.size ? Buffer.alloc(0) : readFileSync(path).subarray(start);
      const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
      reached.set(file.ino, start + whole.length);
      return whole.toString();
    });
    offsets = reached;
    return texts.flatMap((text) => text.split('\n').flatMap(parse)).filter(({ level }) => level >= least);
  }
  function show(entry: Entry): void {
    console.log(options.json ? JSON.stringify(entry) : printable(inWords(entry)));
  }

  const newest = readNew().slice(-options.lines);
  if (newest.length === 0) progress(options, `Nothing is logged at this level in ${current}.`);
  newest.forEach(show);
  while (options.follow) {
    await sleep(FOLLOW_MS);
    readNew().forEach(show);
  }
}

/** Skips a line that cannot be parsed, because a full disk can leave part of one. */
function parse(line: string): Entry[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

function inWords({ level, time, msg, err, ...fields }: Entry): string {
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const line = [time.slice(0, 19), levels.labels[level]?.toUpperCase().padEnd(5), msg, ...details].join('  ');
  return [line, ...(err ? [err.stack ?? JSON.stringify(err)] : [])].join('\n').replaceAll('\n', '\n    ');
}
