export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function check(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new ApiError(400, 'validation_error', `body failed validation: ${problem}.`);
}

export function atMost(path: string, actual: number, most: number) {
  check(actual <= most, `${path}.length should be ≤ \`${most}\`, instead was \`${actual}\``);
}

export function onlyKeys(path: string, value: object, known: string[]) {
  for (const key of Object.keys(value)) check(known.includes(key), `${path}.${key} should be not present`);
}

export function notFound(kind: string, id: string) {
  const message = `Could not find ${kind} with ID: ${id}. Make sure the relevant pages and databases are shared with your integration.`;
  return new ApiError(404, 'object_not_found', message);
}

export const urlOf = (id: string) => `https://www.notion.so/${id.replaceAll('-', '')}`;

export function paged<Item>(items: Item[], { start_cursor, page_size = 100 }: any) {
  check(Number(page_size) >= 1 && Number(page_size) <= 100, 'body.page_size should be ≤ `100`');
  check(start_cursor === undefined || /^cursor-\d+$/.test(start_cursor), 'start_cursor should be a valid cursor');
  const start = start_cursor ? Number(start_cursor.slice(7)) : 0;
  const end = start + Number(page_size);
  const has_more = end < items.length;
  return { object: 'list', results: items.slice(start, end), has_more, next_cursor: has_more ? `cursor-${end}` : null };
}

const PLAIN = { bold: false, italic: false, strikethrough: false, underline: false, code: false, color: 'default' };

/** Checks rich text as a request has it, and gives it as a response does. */
export function acceptText(path: string, items: any[]) {
  check(Array.isArray(items), `${path} should be defined`);
  atMost(path, items.length, 100);
  return items.map((item, index) => {
    const at = `${path}[${index}]`;
    onlyKeys(`${at}.annotations`, item.annotations ?? {}, Object.keys(PLAIN));
    const annotations = { ...PLAIN, ...item.annotations };
    if (item.equation) {
      atMost(`${at}.equation.expression`, item.equation.expression.length, 1000);
      return {
        type: 'equation',
        equation: item.equation,
        annotations,
        plain_text: item.equation.expression,
        href: null,
      };
    }
    const { content, link = null } = item.text;
    atMost(`${at}.text.content`, content.length, 2000);
    if (link) atMost(`${at}.text.link.url`, link.url.length, 2000);
    if (link && !URL.canParse(link.url)) throw new ApiError(400, 'validation_error', 'Invalid URL for link.');
    // Stored text is UTF-8, in which half a surrogate pair does not survive.
    const stored = Buffer.from(content).toString();
    return { type: 'text', text: { content: stored, link }, annotations, plain_text: stored, href: link?.url ?? null };
  });
}

export const text = (content: string, annotations = {}) => acceptText('text', [{ text: { content }, annotations }]);
export const plain = (items: any[] = []): string => items.map((item) => item.plain_text).join('');
