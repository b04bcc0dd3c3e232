import { z } from 'zod';

const TRAILING_ID = /(?<![\da-f])([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;
const LONGEST_ADDRESS = 4000;

/** The id in whatever a person pastes. A view's id (`?v=`) and a block's (`#`) are passed over. */
function readNotionId(typed: string): string | undefined {
  if (typed.length > LONGEST_ADDRESS) return undefined;
  const unwrapped = typed
    .trim()
    .replace(/^\[.*\]\((.*)\)$/, '$1')
    .replace(/^[<{"'`]+|[>}"'`.,]+$/g, '');
  const url = URL.parse(unwrapped.replace(/^(notion|collection):\/\//i, ''), 'https://www.notion.so/');
  // `p` names a page that is open over its database.
  const candidates = [url?.searchParams.get('p') ?? '', ...(url?.pathname.split('/').reverse() ?? [])];
  const found = candidates.map((candidate) => TRAILING_ID.exec(candidate)).find(Boolean);
  return found?.slice(1).join('-').toLowerCase();
}

export function urlOf(id: string): string {
  return `https://www.notion.so/${id.replaceAll('-', '')}`;
}

export const notionId = z.string().transform((typed, context) => {
  const id = readNotionId(typed);
  if (id) return id;
  context.addIssue('expected a Notion id (32 hexadecimal digits) or a link that holds one, as "Copy link" gives');
  return z.NEVER;
});
