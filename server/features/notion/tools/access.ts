import { z } from 'zod';
import type { Caller } from '../../../kernel/identity/caller.ts';
import type { ToolContext } from '../../../kernel/tools/tool.ts';
import type { Notion } from '../api/client.ts';
import { openNotion } from '../connections/open.ts';
import { type Connections, labelFor } from '../connections/store.ts';
import { notionId } from '../ids.ts';
import { ParserThread } from '../markdown/parser-thread.ts';
import type { NotionSettings } from '../settings.ts';
import type { Outcome } from '../writing/write.ts';

/** How long a request may wait out rate limits. A call that outlasts its own wait goes on as a task. */
const PATIENCE_MS = 10 * 60_000;
const MAX_NOTES = 10;

export const connection = z.string().optional();
/** Models often send an empty string for an argument that they mean to leave out. */
export const optionalId = z
  .string()
  .transform((text) => text.trim() || undefined)
  .pipe(notionId.optional())
  .optional();

/** How tools reach Notion as their caller's member. */
export interface NotionAccess {
  markdown: ParserThread;
  isConnected(caller: Caller): boolean;
  open(context: Pick<ToolContext, 'caller' | 'signal' | 'progress'>, connection: string | undefined): Promise<Notion>;
}

export function notionAccess(settings: NotionSettings, connections: Connections): NotionAccess {
  return {
    markdown: new ParserThread(),
    isConnected: ({ member }) => connections.usableBy(member).length > 0,
    open({ caller: { member }, signal, progress }, name): Promise<Notion> {
      const chosen = connections.choose(member, name);
      return openNotion(settings, chosen, labelFor(member, chosen), { signal, progress, patienceMs: PATIENCE_MS });
    },
  };
}

export function withFewNotes<Result extends { notes: string[] }>(result: Result): Result {
  const more = result.notes.length - MAX_NOTES;
  return more > 0 ? { ...result, notes: [...result.notes.slice(0, MAX_NOTES), `And ${more} more.`] } : result;
}

export function describeWrite({ created, title, blocksWritten, filesUploaded, pageId, url, notes }: Outcome): string {
  const files = filesUploaded > 0 ? `, files uploaded: ${filesUploaded}` : '';
  const summary = `${created ? 'Created' : 'Appended to'} "${title}" (blocks written: ${blocksWritten}${files}).`;
  return [summary, url, `pageId: ${pageId}`, ...notes].join('\n');
}
