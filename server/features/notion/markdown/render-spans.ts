import type { MarkdownIt } from 'markdown-it';
import { joinSpans, MARKS, type Mark, type Span } from './document.ts';
import { parseSpans } from './inline.ts';

const DELIMITERS: Partial<Record<Mark, string>> = { bold: '**', italic: '*', strikethrough: '~~' };
const TAGS: Record<Mark, string> = { bold: 'strong', italic: 'em', strikethrough: 'del', underline: 'u' };
const SPECIAL = /[\\`*[\]$~]|<(?=\S|$)|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/** One line of Markdown. Asterisks fail next to some punctuation, so where they would be misread, tags stand in. */
export function renderSpans(parser: MarkdownIt, given: Span[]): string {
  const spans = joinSpans(given);
  const usual = nest(spans, 0, false);
  if (spans.every((span) => span.kind !== 'equation' && !MARKS.some((mark) => span[mark]))) return usual;
  return appearance(parseSpans(parser, usual)) === appearance(spans) ? usual : nest(spans, 0, true);
}

export function destination(address: string): string {
  return address.replace(/[\s()<>\\]/g, (each) => ({ '(': '%28', ')': '%29' })[each] ?? encodeURIComponent(each));
}

export function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** A key for how the spans look. The style of spaces is ignored, because it cannot be seen. */
function appearance(spans: Span[]): string {
  const visible = joinSpans(spans.map((span) => ({ ...span, link: undefined, text: span.text.replace(/\s/g, '') })));
  return JSON.stringify(visible.map((span) => [span.text, span.kind, ...MARKS.filter((mark) => span[mark])]));
}

/** Neighbours that share a link or a mark are wrapped together: the link outermost, then each mark in turn. */
function nest(spans: Span[], level: number, withTags: boolean): string {
  const key = (['link', ...MARKS] as const)[level];
  if (!key) return spans.map((span) => renderText(span, withTags)).join('');
  const runs: Span[][] = [];
  for (const span of spans) {
    const run = runs.at(-1);
    if (run && (run[0]?.[key] || '') === (span[key] || '')) run.push(span);
    else runs.push([span]);
  }
  const parts = runs.map((run) => {
    const inner = nest(run, level + 1, withTags);
    const value = run[0]?.[key];
    if (!value || !inner.trim()) return inner;
    if (key === 'link')
      return inner === value && /^https?:\S+$/.test(inner) ? `<${inner}>` : `[${inner}](${destination(String(value))})`;
    const delimiter = withTags ? undefined : DELIMITERS[key];
    const deps = inner.trim();
    return inner.replace(deps, () =>
      delimiter ? delimiter + deps + delimiter : `<${TAGS[key]}>${deps}</${TAGS[key]}>`,
    );
  });
  // A "!" before a link is escaped, because it would turn the link into an image.
  return parts.map((part, index) => (parts[index + 1]?.startsWith('[') ? part.replace(/!$/, '\\!') : part)).join('');
}

function renderText({ text, kind }: Span, withTags: boolean): string {
  const oneLine = text.replace(/\r\n?|\n/g, ' ');
  if (kind === 'equation') return withTags ? `$\`${oneLine}\`$` : `$${oneLine.trim()}$`;
  if (!kind) return text.replace(SPECIAL, '\\$&').replace(/\r\n?|\n/g, '<br>');
  const ticks = '`'.repeat(longestBacktickRun(text) + 1);
  const padding = /^[` ]|[` ]$/.test(oneLine) && oneLine.trim() ? ' ' : '';
  return ticks + padding + oneLine + padding + ticks;
}
