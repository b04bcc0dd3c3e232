import type { PROBE_MODES } from '../../protocol/ports.ts';

interface Body {
  contentType: string | undefined;
  size: number;
  mode: (typeof PROBE_MODES)[number];
}

const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|wasm|zip|gzip)\b)/i;
const MAX_HTML_DEPTH = 200;
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** A reply's body as a model can read it. */
export async function presentBody(
  bytes: Buffer,
  { contentType = '', size, mode }: Body,
): Promise<{ text: string; note?: string }> {
  if (bytes.length === 0) return { text: '' };
  const isHtml = /^(text\/html|application\/xhtml)/i.test(contentType);
  const text = BINARY_TYPE.test(contentType) ? undefined : decode(bytes, contentType, isHtml);
  if (text === undefined) {
    const kind = contentType.slice(0, 200) || 'no content type';
    return { text: '', note: `The body is binary, or text in an undeclared encoding: ${kind}, ${size} bytes.` };
  }
  if (!isHtml || mode !== 'text') return { text };
  const readable = await readableText(text);
  const title = /<title[^<>]{0,200}>([^<]{1,300})/i.exec(text)?.[1];
  return {
    text: [title && `Title: ${await readableText(title)}`, readable].filter(Boolean).join('\n\n'),
    note: readable
      ? undefined
      : 'The HTML holds no text. mode: "html" shows its source; browser_open runs its scripts.',
  };
}

function decode(bytes: Buffer, contentType: string, isHtml: boolean): string | undefined {
  const declarations = contentType + (isHtml ? `;${bytes.toString('latin1', 0, 1024)}` : '');
  const charset = /charset\s*=\s*["']?([\w-]+)/i.exec(declarations)?.[1] ?? 'utf-8';
  try {
    // As a stream, since the body may have been cut within a character.
    const text = new TextDecoder(charset, { fatal: true }).decode(bytes, { stream: true });
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

async function readableText(markup: string): Promise<string> {
  const { convert } = await import('html-to-text');
  return convert(markup, {
    wordwrap: false,
    limits: { maxDepth: MAX_HTML_DEPTH },
    selectors: [
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      ...['title', 'svg', 'template', 'img[src^="data:"]'].map((selector) => ({ selector, format: 'skip' })),
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['th', 'td'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    ],
  }).trim();
}
