import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '../../kernel/audit/entry.ts';
import type { AuditFilter } from './filter.ts';
import { scan } from './search.ts';

const COLUMNS: (keyof AuditEntry)[] = [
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
];

const OPTIONS = {
  columns: COLUMNS,
  record_delimiter: 'windows',
  quoted_string: true,
  escape_formulas: true,
  // A spreadsheet that trims its cells would find a formula behind white space.
  cast: { string: (text: string): string => (/^\s/.test(text) ? `'${text}` : text) },
} as const;

/** The matching entries, newest first. The byte order mark is how Excel knows UTF-8. */
export async function* auditCsv(folder: string, filter: AuditFilter): AsyncGenerator<string> {
  yield `\uFEFF${stringify([], { ...OPTIONS, header: true })}`;
  for await (const { found } of scan(folder, filter)) {
    // Also when empty: only at a yield does the scan learn that its reader has gone.
    yield stringify(
      found.map(({ entry }) => ({ ...entry, flags: entry.flags?.join(' ') })),
      OPTIONS,
    );
  }
}
