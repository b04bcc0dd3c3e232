import markdownIt, { type MarkdownIt, type StateBlock, type StateCore, type StateInline } from 'markdown-it';
import { ALERTS } from './document.ts';
import { footnotes } from './footnotes.ts';

/** The parser drops whatever lies deeper, so a document that comes near this is refused. */
export const MAX_NESTING_LEVEL = 100;

// A `$` before a word or a bracket starts a price or a variable, as in `$HOME/$USER`, `${A}-${B}` and `$(a)/$(b)`, so
// it closes nothing. Nor does one after a quote or a slash, as in `"$@" "$*"`. `${NAME}` opens nothing.
const INLINE_EQUATION =
  /\$`([^`]+)`\$|\$\$([^$]+)\$\$(?![\w{(])|(?<!\w)\$(?!\s|\{\w{2,}[}:])((?:\\.|[^$\\`])+)(?<![\s"/])\$(?!\w|\$?[{(])/;
const ALERT = /^\[!(\w+)\](\s+|$)/;
const LONGEST_INLINE_EQUATION = 4000;

/** CommonMark with GitHub's tables, task lists, strikethrough, bare links, equations, footnotes and alerts. */
export function createParser(): MarkdownIt {
  const parser = markdownIt({ html: true, linkify: true, maxNesting: MAX_NESTING_LEVEL }).disable('html_block');
  parser.linkify.set({ fuzzyEmail: false });
  // Every link is accepted here: nothing is rendered as HTML, and addresses are checked when they are sent to Notion.
  parser.validateLink = (): boolean => true;
  parser.normalizeLinkText = (text): string => text;
  parser.inline.ruler.before('escape', 'equation', inlineEquation);
  parser.block.ruler.before('fence', 'equation', blockEquation, { alt: ['paragraph', 'blockquote', 'list'] });
  parser.core.ruler.before('inline', 'tasks', markTasks);
  parser.core.ruler.before('inline', 'alerts', markAlerts);
  return parser.use(footnotes);
}

function inlineEquation(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (src[pos] !== '$') return false;
  const pattern = new RegExp(INLINE_EQUATION, 'y');
  pattern.lastIndex = pos;
  const found = pattern.exec(src.slice(0, Math.min(posMax, pos + LONGEST_INLINE_EQUATION)));
  if (!found) return false;
  if (!silent) state.push('equation', '', 0).content = found[1] ?? found[2] ?? found[3] ?? '';
  state.pos += found[0].length;
  return true;
}

function textAt({ src, bMarks, tShift, eMarks }: StateBlock, line: number): string {
  return src.slice((bMarks[line] as number) + (tShift[line] as number), eMarks[line]).trimEnd();
}

function blockEquation(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  if (!textAt(state, first).startsWith('$$')) return false;
  const opening = textAt(state, first).slice(2);
  let last = first;
  let text = opening;
  while (!text.includes('$$')) {
    if (++last >= end) return false;
    text = textAt(state, last);
    if (text ? (state.sCount[last] as number) < state.blkIndent : opening) return false;
  }
  if (text.indexOf('$$') !== text.length - 2) return false;
  if (silent) return true;
  const token = state.push('equation', '', 0);
  token.content = state
    .getLines(first, last + 1, state.blkIndent, false)
    .trim()
    .slice(2, -2)
    .trim();
  token.map = [first, last + 1];
  state.line = last + 1;
  return true;
}

function markTasks({ tokens }: StateCore): void {
  for (const [index, item] of tokens.entries()) {
    const text = tokens[index + 2];
    if (item.type !== 'list_item_open' || tokens[index + 1]?.type !== 'paragraph_open' || !text) continue;
    const box = /^\[([ xX])\](\s+|$)/.exec(text.content);
    if (!box) continue;
    item.meta = { checked: box[1] !== ' ' };
    text.content = text.content.slice(box[0].length);
  }
}

function markAlerts({ tokens }: StateCore): void {
  for (const [index, quote] of tokens.entries()) {
    const text = tokens[index + 2];
    if (quote.type !== 'blockquote_open' || tokens[index + 1]?.type !== 'paragraph_open' || !text) continue;
    const [written = '', kind = ''] = ALERT.exec(text.content) ?? [];
    const alert = ALERTS.find((each) => each === kind.toLowerCase());
    if (!alert) continue;
    quote.meta = { alert };
    text.content = text.content.slice(written.length);
  }
}
