import { z } from 'zod';
import type { AuditEntry } from '../../kernel/audit/entry.ts';
import { gistOf } from '../../kernel/audit/gist.ts';
import { UNFINISHED_STATES, type UnfinishedState } from './unfinished.ts';

/** An entry as people are shown it, and as a search sees it. */
export interface EntryView extends AuditEntry {
  summary: string;
  unfinished?: UnfinishedState;
}

const text = z.string().optional();
export const entryView = z.object({
  seq: z.number(),
  time: z.string(),
  event: z.string(),
  member: text,
  token: text,
  tokenId: text,
  address: text,
  workspace: text,
  tool: text,
  callId: text.describe("Ties a call's entries together, and is its task id."),
  input: z.unknown().optional().describe('Shortened, and without contents or credentials.'),
  outcome: text,
  durationMs: z.number().optional(),
  flags: z.array(z.string()).optional(),
  detail: text,
  prev: z.string(),
  hash: z.string(),
  summary: z.string().describe('The input and detail in one line. Not part of the stored entry.'),
  unfinished: z.enum(UNFINISHED_STATES).optional().describe('If asked for: on a start that has no end. Not stored.'),
}) satisfies z.ZodType<EntryView>;

/** What a summary puts between the pieces that it takes from an entry. */
export const SUMMARY_JOINTS = /[/=]/;
export const SEPARATOR = '·';

function summaryOf({ event, detail = '', input }: AuditEntry): string {
  const given = (input && typeof input === 'object' ? input : {}) as Record<string, unknown>;
  if (event === 'api') return detail.replace(/:(\w+)/g, (parameter, name) => String(given[name] ?? parameter));
  return [gistOf(given), detail].filter(Boolean).join(` ${SEPARATOR} `);
}

export function viewOf(entry: AuditEntry, unfinished?: UnfinishedState): EntryView {
  return { ...entry, summary: summaryOf(entry), unfinished };
}
