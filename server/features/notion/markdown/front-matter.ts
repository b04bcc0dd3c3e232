import { isMap, parseDocument, stringify } from 'yaml';

const FRONT_MATTER = /^\s*---[ \t]*\r?\n(?=[\w"'\p{L}])([\s\S]{1,20000}?)\r?\n---[ \t]*(?=\r?\n|$)/u;

export interface FrontMatter {
  title?: string;
  /** Every other field, as YAML. */
  others?: string;
  /** The Markdown, with empty lines where the front matter was, so that lines keep their numbers. */
  body: string;
}

export function splitFrontMatter(markdown: string): FrontMatter {
  const [whole, yaml] = FRONT_MATTER.exec(markdown) ?? [];
  const document = parseDocument(yaml ?? '', { schema: 'failsafe' });
  const fields = document.contents;
  if (!whole || document.errors.length > 0 || !isMap(fields)) return { body: markdown };
  const title = document.get('title');
  if (typeof title === 'string') document.delete('title');
  return {
    title: typeof title === 'string' ? title : undefined,
    others: fields.items.length > 0 ? document.toString({ verifyAliasOrder: false }).trimEnd() : undefined,
    body: whole.replace(/[^\n]/g, '') + markdown.slice(whole.length),
  };
}

export function frontMatter(fields: Record<string, unknown>): string {
  return Object.keys(fields).length > 0 ? `---\n${stringify(fields, { lineWidth: 0 })}---\n\n` : '';
}
