import type { MarkdownIt, StateBlock, StateInline } from 'markdown-it';

const DEFINITION = /^\[\^([^\]\s]{1,200})\]:[ \t]*/;
const REFERENCE = /^\[\^([^\]\s]{1,200})\]/;
const RAISED_DIGITS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** Each label's number, in the order of the definitions. Blocks are parsed first, so all are known to the references. */
function numbersOf({ env }: StateBlock | StateInline): Map<string, number> {
  const shared = env as { footnotes?: Map<string, number> };
  shared.footnotes ??= new Map();
  return shared.footnotes;
}

function raised(number: number): string {
  return String(number).replace(/\d/g, (digit) => RAISED_DIGITS[Number(digit)] as string);
}

/** Notion has no footnotes, so a reference becomes a raised number, and its note a paragraph that starts with it. */
export function footnotes(parser: MarkdownIt): void {
  parser.block.ruler.before('reference', 'footnote', definition, { alt: ['paragraph', 'reference'] });
  parser.inline.ruler.before('link', 'footnote', reference);
}

function definition(state: StateBlock, line: number, end: number, silent: boolean): boolean {
  const { bMarks, tShift, sCount, blkIndent } = state;
  const saved = [bMarks[line], tShift[line], sCount[line]] as [number, number, number];
  const start = saved[0] + saved[1];
  const [head, label] = DEFINITION.exec(state.src.slice(start, state.eMarks[line])) ?? [];
  if (!head || !label) return false;
  if (silent) return true;
  const numbers = numbersOf(state);
  const number = numbers.get(label.toLowerCase()) ?? numbers.size + 1;
  numbers.set(label.toLowerCase(), number);
  Object.assign(state.push('footnote_open', '', 1), { content: raised(number), map: [line, line + 1] });
  // The note's blocks are the rest of this line, and the lines that are indented under it.
  state.blkIndent += 4;
  [bMarks[line], tShift[line], sCount[line]] = [start + head.length, 0, state.blkIndent];
  state.md.block.tokenize(state, line, end);
  [bMarks[line], tShift[line], sCount[line]] = saved;
  state.blkIndent = blkIndent;
  state.push('footnote_close', '', -1);
  return true;
}

function reference(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (!src.startsWith('[^', pos)) return false;
  const [written = '', label = ''] = REFERENCE.exec(src.slice(pos, posMax)) ?? [];
  const number = numbersOf(state).get(label.toLowerCase());
  if (!number) return false;
  // After a digit a raised number would read as a power, and after another reference as part of that one.
  if (!silent) state.pending += /[\d\]]/.test(src[pos - 1] ?? '') ? `⁽${raised(number)}⁾` : raised(number);
  state.pos += written.length;
  return true;
}
