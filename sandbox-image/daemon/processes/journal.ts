import { closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import type { ProcessSummary } from '../../protocol/processes.ts';
import type { ScreenText } from './screen.ts';

export interface ProcessRecord extends Omit<ProcessSummary, 'ports' | 'childrenRunning'> {
  /** It was started in the background, or outlasted the call that ran it. */
  background: boolean;
  lastScreen?: ScreenText;
}

/** The records of processes, one line for each change: appending to an open file is all that a short command can afford. */
export class Journal {
  private descriptor: number | undefined;

  constructor(private readonly path: string) {}

  /** The latest record of each process. A line torn by a crash is passed over. */
  load(): ProcessRecord[] {
    const records = new Map<string, ProcessRecord>();
    for (const line of existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n') : []) {
      try {
        const record = JSON.parse(line) as ProcessRecord;
        if (/^p_\w+$/.test(record.id)) records.set(record.id, record);
      } catch {}
    }
    return [...records.values()];
  }

  append(record: ProcessRecord): void {
    despiteFullDisk(() => {
      this.descriptor ??= openSync(this.path, 'a', 0o600);
      writeSync(this.descriptor, lineOf(record));
    });
  }

  replace(records: ProcessRecord[]): void {
    despiteFullDisk(() => {
      writeFileSync(`${this.path}.new`, records.map(lineOf).join(''), { mode: 0o600 });
      renameSync(`${this.path}.new`, this.path);
      if (this.descriptor !== undefined) closeSync(this.descriptor);
      this.descriptor = undefined;
    });
  }
}

/** The line break comes first, to part the record from a torn one before it. */
function lineOf(record: ProcessRecord): string {
  return `\n${JSON.stringify(record)}`;
}

/** Commands must run on a full disk, even if they then cannot be remembered across a restart. */
export function despiteFullDisk(write: () => void): void {
  try {
    write();
  } catch (error) {
    console.error(`A record of processes was not saved: ${error}`);
  }
}
