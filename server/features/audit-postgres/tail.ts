import { createReadStream } from 'node:fs';
import { isIntact, parseEntry } from '../../kernel/audit/entry.ts';
import { listAuditFiles } from '../../kernel/audit/files.ts';

const BATCH_BYTES = 256 * 1024;
const NEWLINE = 10;

/** Reads the local log forwards, from after the entry `seq`, and keeps its place. */
export class Tail {
  private file = 0;
  private offset = 0;

  constructor(
    private readonly folder: string,
    private readonly seq: number,
  ) {}

  /** The lines written since the last call. A line that was altered is not an entry, and is passed over. */
  async *batches(): AsyncGenerator<string[]> {
    // A file that has a successor in this listing is complete.
    const files = listAuditFiles(this.folder);
    for (const [index, { path, firstSeq }] of files.entries()) {
      if (firstSeq < this.file || (files[index + 1]?.firstSeq ?? Infinity) <= this.seq + 1) continue;
      if (firstSeq !== this.file) this.offset = 0;
      this.file = firstSeq;
      let rest = Buffer.alloc(0);
      for await (const chunk of createReadStream(path, { start: this.offset, highWaterMark: BATCH_BYTES })) {
        const bytes = Buffer.concat([rest, chunk]);
        const end = bytes.lastIndexOf(NEWLINE) + 1;
        rest = bytes.subarray(end);
        this.offset += end;
        const lines = bytes.toString('utf8', 0, end).split('\n');
        const fresh = lines.filter((line) => this.isWanted(line));
        if (fresh.length > 0) yield fresh;
      }
    }
  }

  private isWanted(line: string): boolean {
    const entry = parseEntry(line);
    return entry !== undefined && entry.seq > this.seq && isIntact(line, entry);
  }
}
