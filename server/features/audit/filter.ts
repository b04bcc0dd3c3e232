import { z } from 'zod';

import { flag } from '../../lib/settings/values.ts';
import { STARTED, type UnfinishedIn } from './unfinished.ts';
import { type EntryView, SEPARATOR, SUMMARY_JOINTS } from './view.ts';

const name = z.string().trim().max(200).optional();
const moment = z
  .string()
  .trim()
  .pipe(
    z.union([z.literal(''), z.iso.date(), z.iso.datetime({ offset: true })], {
      error: 'expected a time such as 2026-03-01T09:30:00Z, or a date. In an address, a + is written %2B',
    }),
  )
  .optional();

/** An empty value counts as absent, as a form sends it. */
export const filterInput = {
  search: z.string().max(500).optional().describe('Words that must all occur in an entry, in any letter case.'),
  event: name.describe('Such as `call`, `api` or `sign-in`.'),
  member: name,
  token: name.describe("A token's or grant's name or id."),
  workspace: name,
  tool: name,
  outcome: name.describe('`ok`, an error code, or `failed` for any error code.'),
  callId: name,
  flagged: flag.default(false).describe('Only calls that touch credentials or pipe a download to a shell.'),
  starts: flag.default(true).describe('With `false`, leaves out the entries written before a change runs.'),
  unfinished: flag
    .default(false)
    .describe('Gives each start that has no end in place of that end, marked `running` or `interrupted`.'),
  since: moment.describe('From this time on. A date alone is its midnight, in UTC.'),
  until: moment.describe('Before this time.'),
};
export type FilterInput = z.output<z.ZodObject<typeof filterInput>>;

const EXACT_FIELDS = ['member', 'workspace', 'tool', 'callId'] as const;

function textsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [String(value)];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return Object.entries(value).flatMap(([key, field]) => [key, ...textsIn(field)]);
}

/** The text that a search looks in. Hashes and field names are left out, because most short words occur in them. */
function searchedText({ seq: _seq, prev: _prev, hash: _hash, ...fields }: EntryView): string {
  return textsIn(Object.values(fields)).join('\n').toLowerCase();
}

export class AuditFilter {
  readonly since: number;
  private readonly until: number;
  private readonly words: string[];
  /** Text that a matching entry's line has to hold. */
  private readonly needles: string[];

  /** Without `unfinishedIn`, no start is marked. */
  constructor(
    private readonly wanted: FilterInput,
    readonly unfinishedIn?: UnfinishedIn,
  ) {
    const { search = '', event, token, outcome, flagged, since, until } = wanted;
    this.since = since ? Date.parse(since) : -Infinity;
    this.until = until ? Date.parse(until) : Infinity;
    this.words = [...new Set(search.toLowerCase().match(/\S+/g))].filter((word) => word !== SEPARATOR);
    const pieces = this.words.flatMap((word) => word.split(SUMMARY_JOINTS));
    const values = [...pieces, ...EXACT_FIELDS.map((field) => wanted[field]), event, token];
    values.push(outcome?.toLowerCase() === 'failed' ? 'e_' : outcome, flagged ? 'flags' : undefined);
    this.needles = values.flatMap((value) => (value ? JSON.stringify(value.toLowerCase()).slice(1, -1) : []));
  }

  /** A quick test on the raw line, which rules most entries out without parsing them. */
  mayMatch(line: string): boolean {
    if (this.needles.length === 0) return true;
    const lowered = line.toLowerCase();
    return this.needles.every((needle) => lowered.includes(needle));
  }

  matches(entry: EntryView): boolean {
    const { wanted } = this;
    const { event, outcome, unfinished } = entry;
    const fits = (given: string | undefined, ...values: (string | undefined)[]): boolean =>
      !given || values.some((value) => value?.toLowerCase() === given.toLowerCase());
    const time = Date.parse(entry.time);
    if (time < this.since || time >= this.until) return false;
    if (wanted.flagged && !entry.flags) return false;
    if (!wanted.starts && !unfinished && event.endsWith(STARTED)) return false;
    if (!fits(wanted.event, event, unfinished && event.replace(STARTED, ''))) return false;
    if (!EXACT_FIELDS.every((field) => fits(wanted[field], entry[field]))) return false;
    if (!fits(wanted.token, entry.token, entry.tokenId)) return false;
    const hasFailed = outcome?.startsWith('E_') || unfinished === 'interrupted';
    if (!fits(wanted.outcome, outcome, unfinished, hasFailed ? 'failed' : undefined)) return false;
    const text = this.words.length > 0 ? searchedText(entry) : '';
    return this.words.every((word) => text.includes(word));
  }
}
