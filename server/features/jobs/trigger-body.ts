import { z } from 'zod';

const PAGE_ID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;

const text = z.string().max(100);
const notionWebhook = z.object({
  data: z.object({ object: z.literal('page'), id: z.string().regex(PAGE_ID) }),
  source: z.object({ event_id: text, action_id: text.optional(), attempt: z.number() }).optional().catch(undefined),
});

export interface TriggerDetails {
  fromPageId?: string;
  delivery?: string;
  isRepeated?: boolean;
}

/** What a Notion button or automation says of itself. Any other body says nothing, and is no fault. */
export function readTrigger(body: Buffer): TriggerDetails {
  const parsed = notionWebhook.safeParse(parseJson(body));
  if (!parsed.success) return {};
  const { data, source } = parsed.data;
  const fromPageId = data.id.replace(PAGE_ID, '$1-$2-$3-$4-$5').toLowerCase();
  if (!source) return { fromPageId };
  const delivery = [source.event_id, source.action_id, fromPageId].join(' ');
  return { fromPageId, delivery, isRepeated: source.attempt > 1 };
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}
