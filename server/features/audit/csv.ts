import { stringify } from 'csv-stringify/sync';

import type { AuditFilter } from './filter.ts';
import { scan } from './search.ts';
import type { EntryView } from './view.ts';

const COLUMNS: (keyof EntryView)[] = [
  'seq',
  'time',
  'event',
  'member',
  'token',
  'tokenId',
  'address',
  'workspace',
  'tool',
  'callId',
  'outcome',
  'durationMs',
  'flags',
  'detail',
  'input',
  'prev',
  'hash',
  'unfinished',
];

const OPTIONS = {
  columns: COLUMNS,
  record_delimiter: 'windows',
  quoted_string: true,
  escape_formulas: true,
  // Text that starts with white space is escaped too, because a spreadsheet that trims cells could find a formula
  // behind it.
  cast: { string: (text: string): string => (/^\s/.test(text) ? `'${text}` : text) },
} as const;

/** The matching entries, newest first. The byte order mark is how Excel knows UTF-8. */
export async function* auditCsv(folder: string, filter: AuditFilter): AsyncGenerator<string> {
  yield `\uFEFF${stringify([], { ...OPTIONS, header: true })}`;
  for await (const { found } of scan(folder, filter)) {
    // Yields even an empty batch, because the scan only stops for a reader that has gone at a yield.
    yield stringify(
      found.map(({ entry }) => ({ ...entry, flags: entry.flags?.join(' ') })),
      OPTIONS,
    );
  }
}
