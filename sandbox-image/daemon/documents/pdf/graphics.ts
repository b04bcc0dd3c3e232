import type { PDFPageProxy } from 'pdfjs-dist';
import { marker } from '../markers.ts';
import { AnnotationMode, OPS, Util } from './library.ts';

/** In points, from the page's lower left corner. */
export type Box = [left: number, bottom: number, right: number, top: number];

/** Text that stands for something at a place on the page. */
export interface Insert {
  box: Box;
  text: string;
  /** Its text where it can join a line, and so needs no label. */
  inline?: string;
}

export interface Font {
  /** False if the file does not say which characters the glyphs are. */
  isMapped: boolean;
  widths: Map<string, number>;
}

/** What a page paints, as far as it bears on the text. */
export interface Graphics {
  images: Insert[];
  /** Thin level lines, which may strike text out. */
  strokes: Box[];
  fonts: Map<string, Font>;
  hasPaths: boolean;
  /** More than rules and boxes. */
  hasDrawing: boolean;
  hasLostText: boolean;
  isPartial: boolean;
}

const IMAGES = [
  OPS.paintImageXObject,
  OPS.paintImageXObjectRepeat,
  OPS.paintInlineImageXObject,
  OPS.paintInlineImageXObjectGroup,
  OPS.paintImageMaskXObject,
  OPS.paintImageMaskXObjectGroup,
  OPS.paintImageMaskXObjectRepeat,
];
const THICKEST_STROKE = 2.5;
/** A smaller curved shape is a bullet, unless there are many: then they are letters, or the points of a chart. */
const SMALLEST_DRAWING = 12;
const MOST_BULLETS = 60;

export async function readGraphics(page: PDFPageProxy): Promise<Graphics> {
  const list = await page.getOperatorList({ annotationMode: AnnotationMode.DISABLE }).catch(() => undefined);
  const graphics: Graphics = {
    images: [],
    strokes: [],
    fonts: new Map(),
    hasPaths: false,
    hasDrawing: false,
    hasLostText: false,
    isPartial: !list,
  };
  const saved: { matrix: number[]; font?: Font }[] = [];
  let state: (typeof saved)[number] = { matrix: [1, 0, 0, 1, 0, 0] };
  let curves = 0;

  function onPage(box: ArrayLike<number>): Box {
    const placed: Box = [Infinity, Infinity, -Infinity, -Infinity];
    Util.axialAlignedBoundingBox(box, state.matrix, placed);
    return placed;
  }

  function addPath(paint: number, path: ArrayLike<number> | null, bounds: ArrayLike<number> | null): void {
    if (paint === OPS.endPath || !path || !bounds) return;
    const box = onPage(bounds);
    const [width, height] = [box[2] - box[0], box[3] - box[1]];
    // Browsers paint a background under every page.
    graphics.hasPaths ||= width * height < 0.5 * (page.view[2] as number) * (page.view[3] as number);
    if (height <= THICKEST_STROKE && width > height) graphics.strokes.push(box);
    else if (!isRectilinear(path))
      graphics.hasDrawing ||= Math.max(width, height) > SMALLEST_DRAWING || ++curves > MOST_BULLETS;
  }

  for (const [index, operation] of list?.fnArray.entries() ?? []) {
    const args = list?.argsArray[index];
    if (operation === OPS.save || operation === OPS.paintFormXObjectBegin) saved.push(state);
    if (operation === OPS.restore || operation === OPS.paintFormXObjectEnd) state = saved.pop() ?? state;
    const matrix = operation === OPS.transform ? args : operation === OPS.paintFormXObjectBegin && args[0];
    if (matrix) state = { ...state, matrix: Util.transform(state.matrix, matrix) };
    else if (IMAGES.includes(operation)) graphics.images.push({ box: onPage([0, 0, 1, 1]), text: marker('image') });
    else if (operation === OPS.constructPath) addPath(args[0], args[1][0], args[2]);
    else if (operation === OPS.shadingFill) graphics.hasPaths = true;
    else if (operation === OPS.setFont) {
      const font = graphics.fonts.get(args[0]) ?? (await loadFont(page, args[0]));
      if (font) graphics.fonts.set(args[0], font);
      else graphics.hasLostText = true;
      state = { ...state, font };
    } else if (operation === OPS.showText) {
      for (const glyph of args[0]) if (glyph?.unicode) state.font?.widths.set(glyph.unicode, glyph.width);
    }
  }
  return graphics;
}

/** Undefined for a font that pdf.js gave up on, whose text it drops. */
async function loadFont(page: PDFPageProxy, id: string): Promise<Font | undefined> {
  const font = await new Promise<string | { composite?: boolean; toUnicode?: object }>((resolve) => {
    page.commonObjs.get(id, resolve);
  });
  if (typeof font !== 'object') return undefined;
  // Lacking a map, pdf.js takes each glyph's number for a character, and describes that as a range.
  return { isMapped: !(font.composite && font.toUnicode && 'firstChar' in font.toUnicode), widths: new Map() };
}

/** A path is a list of codes, each followed by its coordinates: move, line, two kinds of curve, and close. */
function isRectilinear(path: ArrayLike<number>): boolean {
  const [MOVE, LINE, CLOSE] = [0, 1, 4];
  let [x, y] = [0, 0];
  for (let index = 0; index < path.length; ) {
    const code = path[index++];
    if (code === CLOSE) continue;
    const [nextX, nextY] = [path[index++] as number, path[index++] as number];
    if (code !== MOVE && (code !== LINE || Math.min(Math.abs(nextX - x), Math.abs(nextY - y)) > 1)) return false;
    [x, y] = [nextX, nextY];
  }
  return true;
}
