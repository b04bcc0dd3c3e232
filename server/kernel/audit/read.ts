import { type AuditEntry, parseEntry } from './entry.ts';
import { linesBackwards, listAuditFiles } from './files.ts';

export function* entriesNewestFirst(folder: string): Generator<AuditEntry> {
  for (const { path } of listAuditFiles(folder).reverse()) {
    for (const line of linesBackwards(path)) {
      const entry = line.length > 0 && parseEntry(line.toString());
      if (entry) yield entry;
    }
  }
}
