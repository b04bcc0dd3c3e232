import type { TextItem } from 'pdfjs-dist/types/src/display/api.js';
import { joinMarks, type Marks, marked, marker } from '../markers.ts';
import type { Box, Font, Graphics, Insert } from './graphics.ts';

export const UNKNOWN_CHARACTER = '\uFFFD';
/** Word's bullets, which it writes as private characters of a symbol font. */
const BULLETS = /[\uF0B7\uF0A7]/g;
const UNIDENTIFIED = /(?![\t\n\r])[\p{Cc}\p{Co}]/gu;
/** How far from a line's text a form's field may be and still belong to it, in points. */
const FIELD_REACH = 200;

interface Piece {
  text: string;
  left: number;
  right: number;
  baseline: number;
  /** 0 for a space, and for text that is not level. */
  size: number;
}

/** A page's text in the order it was written, with each insert by the nearest line. */
export function layOut(items: TextItem[], graphics: Graphics, inserts: Insert[]): string {
  const strokes = graphics.strokes.filter((stroke) => endsInText(stroke, items));
  const lines: Piece[][] = [[]];
  for (const item of items) {
    if (item.str) lines.at(-1)?.push(pieceOf(item, { ...graphics, strokes }));
    if (item.hasEOL) lines.push([]);
  }
  for (const line of lines) markPositions(line);
  const after = new Map<Piece[] | undefined, string[]>();
  for (const insert of inserts.toSorted((a, b) => b.box[3] - a.box[3])) {
    if (insert.inline && joinLine(lines, insert.box, insert.inline)) continue;
    const line = lineAbove(lines, insert.box);
    const texts = after.get(line) ?? [];
    // A picture is often stored in strips.
    if (texts.at(-1) !== insert.text) after.set(line, [...texts, insert.text]);
  }
  const textOf = (line: Piece[]): string => joinMarks(line.map(({ text }) => text).join('')).replace(/~~( ?)~~/g, '$1');
  return [...(after.get(undefined) ?? []), ...lines.flatMap((line) => [textOf(line), ...(after.get(line) ?? [])])]
    .join('\n')
    .replace(/^\n+/, '');
}

function pieceOf({ str, transform, width, fontName, dir }: TextItem, { fonts, strokes }: Graphics): Piece {
  const [, slope, , height, left, baseline] = transform as [number, number, number, number, number, number];
  const font = fonts.get(fontName);
  const text = str.replace(BULLETS, '•').replace(UNIDENTIFIED, UNKNOWN_CHARACTER);
  const size = text.trim() && Math.abs(slope) < 0.01 && dir !== 'ttb' ? Math.abs(height) : 0;
  const piece = { text, left, right: left + width, baseline, size };
  if (text.trim() && font?.isMapped === false) return { ...piece, text: marker('unmapped font, may be garbled', text) };
  return { ...piece, text: strikeOut(piece, strokes, font, dir === 'rtl') };
}

function isAtMidHeight([, bottom, , top]: Box, baseline: number, size: number): boolean {
  const height = ((bottom + top) / 2 - baseline) / size;
  return height > 0.18 && height < 0.55;
}

/** A line that runs on past the text is an axis or a rule, and strikes nothing out. */
function endsInText(stroke: Box, items: TextItem[]): boolean {
  const crossed = items.filter(({ transform }) => isAtMidHeight(stroke, transform[5], Math.abs(transform[3])));
  const isInText = (x: number): boolean =>
    crossed.some(
      ({ transform, width, height }) => x > transform[4] - height / 2 && x < transform[4] + width + height / 2,
    );
  return isInText(stroke[0]) && isInText(stroke[2]);
}

/** A PDF has no struck-out text, only lines that cross it. */
function strikeOut(piece: Piece, strokes: Box[], font: Font | undefined, isReversed: boolean): string {
  const { text, left, right, baseline, size } = piece;
  const crossing = strokes.filter((box) => isAtMidHeight(box, baseline, size) && box[0] < right && box[2] > left);
  if (crossing.length === 0) return text;
  const characters = [...text];
  const widths = characters.map((each) => font?.widths.get(each) || (each === ' ' ? 280 : 500));
  const scale = (right - left) / widths.reduce((sum, width) => sum + width);
  const runs: { text: string; struck: boolean }[] = [];
  let offset = 0;
  for (const [index, character] of characters.entries()) {
    const width = (widths[index] as number) * scale;
    const middle = isReversed ? right - offset - width / 2 : left + offset + width / 2;
    const struck = crossing.some(([from, , to]) => from <= middle && middle <= to);
    const run = runs.at(-1);
    if (run?.struck === struck) run.text += character;
    else runs.push({ text: character, struck });
    offset += width;
  }
  return runs.map((run) => marked(run.text, run)).join('');
}

/** Smaller text that touches its neighbour and is off that neighbour's baseline. */
function markPositions(line: Piece[]): void {
  let base: Piece | undefined;
  let end = 0;
  for (const piece of line.filter(({ size }) => size > 0)) {
    let position: Marks['position'];
    if (base && piece.size < base.size * 0.9 && Math.abs(piece.left - end) < base.size * 0.6) {
      const rise = (piece.baseline - base.baseline) / base.size;
      position = rise > 0.15 ? 'sup' : rise < -0.08 ? 'sub' : undefined;
    }
    if (position) piece.text = marked(piece.text, { position });
    else base = piece;
    end = piece.right;
  }
}

/** Puts a field's value beside the nearest text that is level with it. */
function joinLine(lines: Piece[][], [left, bottom, right, top]: Box, value: string): boolean {
  let nearest: { line: Piece[]; piece: Piece; gap: number } | undefined;
  for (const line of lines) {
    for (const piece of line) {
      const middle = piece.baseline + piece.size * 0.3;
      const gap = Math.max(0, left - piece.right, piece.left - right);
      const isLevel = piece.size > 0 && bottom <= middle && middle <= top;
      if (isLevel && gap < (nearest?.gap ?? FIELD_REACH)) nearest = { line, piece, gap };
    }
  }
  if (!nearest) return false;
  const { line, piece } = nearest;
  const follows = piece.left < left;
  let index = line.indexOf(piece) + (follows ? 1 : 0);
  // Earlier fields of the same row stay in their order from left to right.
  while (follows && (line[index]?.left ?? Infinity) < left && line[index]?.baseline === bottom) index++;
  line.splice(index, 0, { text: follows ? ` ${value}` : `${value} `, left, right, baseline: bottom, size: 0 });
  return true;
}

function lineAbove(lines: Piece[][], [, bottom, , top]: Box): Piece[] | undefined {
  let nearest: Piece[] | undefined;
  let lowest = Infinity;
  for (const line of lines) {
    const baseline = line.find(({ size }) => size > 0)?.baseline ?? -Infinity;
    if (baseline >= Math.max(bottom, top - 20) && baseline <= lowest) [nearest, lowest] = [line, baseline];
  }
  return nearest;
}
